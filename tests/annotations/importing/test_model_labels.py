from django.core.files.base import ContentFile

from annotations.importing.starting import import_files
from formats.mapping import Mapping

CANDIDATES = b"query_id,doc_id,title\nq,a,First\nq,b,Second\n"


def test_each_file_of_a_models_labels_is_a_judge_of_its_own(project):
    files = [ContentFile(b"q 0 a 1\nq 0 b 0\n", "gpt-4.1.qrels"), ContentFile(b"q 0 a 0\n", "llama.txt")]
    import_files(project, files, Mapping(annotator_kind="model"))
    judges = project.annotators.filter(is_model=True)
    assert {one.name: one.judgments.count() for one in judges} == {"gpt-4.1": 2, "llama": 1}


def test_a_pair_in_both_orders_keeps_both_answers_through_corrections(ingest, view):
    ingest(CANDIDATES)
    for first, vote in [("left", 1), ("right", 0), ("left", 1), ("left", 1)]:
        votes = f"query_id,left,right,choice\nq,a,b,{first}\nq,b,a,left\n".encode()
        ingest(votes, annotator="llm", annotator_kind="model")
        assert view().votes == [("q", "a", "b", vote), ("q", "b", "a", 1)]
