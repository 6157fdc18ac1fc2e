import json

from tests.building import write_letor


def test_simulate_prints_curves_draws_them_and_stores_nothing(site):
    write_letor(site.folder / "graded.txt", queries=30)
    report = json.loads(
        site.run(
            "simulate",
            "graded.txt",
            "--json",
            "--chart",
            "curves.svg",
            "--budgets",
            20,
            160,
            "--seeds",
            1,
            "--folds",
            2,
        ).stdout
    )
    assert report["budgets"] == [20, 160]
    assert all(len(curve) == 2 and curve[1] > 0.9 for curve in report["ndcg"].values())
    assert set(report["ndcg"]) == {"guided", "random"}
    assert "simulated annotators" in (site.folder / "curves.svg").read_text()
    assert not list((site.folder / "data").glob("*.sqlite3"))


def test_a_file_without_grades_is_refused(site):
    (site.folder / "bare.csv").write_text("query,doc_id,title\noak desk,a,Oak desk\noak desk,b,Pine bed\n")
    result = site.run("simulate", "bare.csv", check=False)
    assert result.returncode == 1
    assert "known grades" in result.stderr and "Traceback" not in result.stderr
