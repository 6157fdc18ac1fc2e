CANDIDATES = """query_id,query,doc_id,title,bm25,rank
007,oak desk,a,Oak desk,2.5,1
007,oak desk,b,Pine shelf,,2
8,lamp,a,Lamp,1,1
8,lamp,c,Shade,0,2
"""
VOTES = "query_id,left,right,annotator,choice\n007,a,b,first,left\n8,c,a,second,tie\n"


def counts(source):
    return {
        name: count
        for name, count in source.summary["counts"].items()
        if count and name != "held_out_queries"
    }
