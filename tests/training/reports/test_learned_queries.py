"""No model is scored on a query that it learned from, whatever is withdrawn and imported later."""

import pytest
from django.core.files.base import ContentFile

from annotations.importing.starting import import_files
from annotations.importing.withdrawing import start_withdrawal
from annotations.models import Query
from evaluation.held_out.reports import held_out_report
from evaluation.held_out.trec import trec_report
from projects.jobs.inline import running_jobs_here
from tests.building import graded_rows
from training.reports.side_by_side import side_by_side
from training.reports.versions import version_history
from training.runs.starting import start_run


def table(held_out, prefix="", wording="query"):
    lines = ["query_id,query,doc_id,split,grade,f1,f2"]
    for number, values, grades in graded_rows(queries=30, features=2):
        split = "test" if number in held_out else "train"
        for doc, ((f1, f2), grade) in enumerate(zip(values, grades, strict=True)):
            lines.append(f"{prefix}{number},{wording} {number},d{doc},{split},{grade},{f1:.3f},{f2:.3f}")
    return ContentFile("\n".join(lines), name="table.csv")


@pytest.mark.parametrize("correction", [{}, {"prefix": "new-"}, {"wording": "corrected"}])
def test_a_corrected_file_does_not_hand_a_model_its_own_training_queries(project, correction):
    with running_jobs_here():
        first = import_files(project, [table(range(5))])
        start_run(project, {"kind": "ranknet"})
        start_withdrawal(first, None)
    with running_jobs_here():
        import_files(project, [table(range(15), **correction)])
    old = held_out_report(project, "Model 1")
    assert (old["queries"], old["counts"]["left_out"]["learned"]) == (5, 10)
    assert {one["measures"]["map"]["queries"] for one in old["baselines"]} == {5}
    assert trec_report(project, "Model 1")["left_out"]["learned"] == 10
    learned = Query.objects.visible(project).get(text__endswith=" 9")
    shown = side_by_side(project, learned.pk, "Model 1")
    assert (shown["status"], shown["ranking"]["ndcg"]) == ("learned", None)

    with running_jobs_here():
        start_run(project, {"kind": "ranknet"})
    assert held_out_report(project, "Model 2")["queries"] == 15
    assert [one["queries"] for one in version_history(project, wait=True)["versions"]] == [5, 15]
