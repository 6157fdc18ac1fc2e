"""PostgreSQL commits ids out of order, and the feed of judgments must not skip the late one."""

import psycopg

INSERT = """
    INSERT INTO annotations_judgment
        (project_id, query_id, left_id, kind, value, steps, neither, comment, reason, given_at, created_at)
    SELECT project_id, query_id, left_id, kind, value, steps, neither, %s, reason, now(), now()
    FROM annotations_judgment LIMIT 1
"""


def test_the_cursor_waits_for_a_transaction_that_holds_an_earlier_id(site, migrate_site):
    database = migrate_site(site, "postgresql").env["DATABASE_URL"]
    (site.folder / "grades.csv").write_text("query_id,doc_id,grade\nq,d,1\n")
    site.run("ingest", "shop", "grades.csv")
    api = site.api("shop", site.token("engineer", "shop", "engineer"))
    site.serve()
    cursor = api.get("judgments/").json()["cursor"]

    with psycopg.connect(database) as slow, psycopg.connect(database, autocommit=True) as quick:
        slow.execute(INSERT, ["slow"])
        quick.execute(INSERT, ["quick"])
        waiting = api.get("judgments/", params={"cursor": cursor}).json()
        assert (waiting["results"], waiting["cursor"]) == ([], cursor)
    assert [row["comment"] for row in api.get(waiting["next"]).json()["results"]] == ["slow", "quick"]
