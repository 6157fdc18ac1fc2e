from django.core.files.base import ContentFile

from annotations.importing.starting import import_files
from formats.mapping import Mapping

CANDIDATES = b"query_id,doc_id,title\nq,a,First\nq,b,Second\n"


def test_each_file_of_a_models_labels_is_a_judge_of_its_own(project):
    files = [ContentFile(b"q 0 a 1\nq 0 b 0\n", "gpt-4.1.qrels"), ContentFile(b"q 0 a 0\n", "llama.txt")]
    import_files(project, files, Mapping(annotator_kind="model"))
    judges = project.annotators.filter(is_model=True)
    assert {one.name: one.judgments.count() for one in judges} == {"gpt-4.1": 2, "llama": 1}
