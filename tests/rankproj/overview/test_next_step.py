"""Each story is a table: what happens to the project, and the step that the overview must then give."""

from operator import methodcaller as do

import pytest

from tests.rankproj.overview.stories import Story

# A row is what is done, then the step's kind and title, then any words that its reason must have.
STORIES = {
    "from nothing to a second model": [
        ([], "import: Bring in queries and candidates"),
        ([do("job", "import")], "wait: An import is under way"),
        ([do("cancel_jobs"), do("job", "import", "failed", error="No ids.")], "import: Bring in", "No ids."),
        ([do("queries", split="test")], "import: Bring in training queries"),
        ([do("queries", 6)], "invite: Invite annotators"),
        ([do("votes", 5)], "judge: Collect judgments", "about 15 more"),
        ([do("votes", 15)], "train: Train a first model"),
        ([do("start")], "wait: A model is being trained"),
        ([do("run_jobs")], "import: Bring in held-out queries", "has 3"),
        ([do("queries", 10, split="test")], "judge: Judge more held-out queries"),
        ([do("votes", 20)], "train: Retrain on the new judgments"),
        ([do("follow")], "duel: Ask people whether “Model 2” beats “Model 1”"),
        ([do("follow"), do("stop_duel")], "promote: Decide whether to promote model 2"),
        ([do("decline")], "judge: Judge more held-out queries"),
    ],
    "only ties": [
        ([do("queries"), do("votes", 30, 0.5)], "judge: Collect clear preferences", "only ties"),
        ([do("votes", 1)], "judge: Collect clear preferences", "Only one training query"),
        (
            [do("configure", retrain_after_judgments=5), do("retrain_automatically")],
            "judge: Collect",
            "failed",
        ),
        ([do("votes", 2)], "train: Train again"),
    ],
    "a run fails": [
        ([do("graded"), do("train"), do("configure", retrain_after_judgments=2)], "judge: Keep judging"),
        (
            [do("hide_features", "f1", "f2", "f3", "f4"), do("votes", 2), do("retrain_automatically")],
            "read: The last automatic run failed",
            "no features",
        ),
        ([do("follow")], "read: The last run failed", "no features"),
        ([do("votes", 1)], "train: Train again", "no features"),
        ([do("train", kind="hinge")], "judge: Keep judging"),
    ],
    "someone is excluded": [
        ([do("graded"), do("votes", 3, by="careless"), do("train")], "judge: Keep judging"),
        ([do("votes", 3, by="later"), do("exclude", "later")], "judge: Keep judging"),
        ([do("votes", 100, by="later")], "judge: Keep judging"),
        ([do("exclude", "careless")], "train: Retrain model 1", "learned from careless"),
        ([do("exclude", "careless", excluded=False)], "judge: Keep judging"),
        ([do("exclude", "careless"), do("follow")], "promote: Promote model 2 in place of model 1"),
        ([do("decline")], "judge: Collect judgments", "learned from careless"),
        ([do("promote")], "judge: Keep judging"),
    ],
    "the only annotator is excluded": [
        ([do("queries"), do("votes", 9, by="only"), do("train")], "import: Bring in held-out queries"),
        ([do("exclude", "only")], "judge: Collect clear preferences", "learned from only"),
        ([do("erase_answers", "only"), do("votes", 3)], "train: Retrain model 1", "erased"),
    ],
    "an import is withdrawn": [
        (
            [do("graded"), do("file_of_votes", "train"), do("file_of_votes", "test"), do("train")],
            "judge: Keep judging",
        ),
        ([do("withdraw", "test.csv")], "wait: An import is being withdrawn"),
        ([do("run_jobs")], "judge: Keep judging"),
        ([do("withdraw", "train.csv"), do("run_jobs")], "train: Retrain model 1", "“train.csv”"),
    ],
    "a model is refused": [
        (
            [do("graded", 60), do("train"), do("configure", auto_promote=True)],
            "judge: Keep judging",
        ),
        ([do("hide_features", "f1", "f2"), do("train")], "judge: Collect judgments", "Clearly worse"),
    ],
    "a model wins its duel": [
        (
            [do("graded", 90), do("ranking", "engine", 100), do("train"), do("train")],
            "duel: Ask people whether “Model 2” beats “engine”",
        ),
        # The held-out queries' grades settle it at once.
        ([do("follow")], "promote: Promote model 2"),
        ([do("promote")], "read: Put model 2 to work"),
        ([do("roll_back")], "duel: Ask people whether “Model 1” beats “engine”"),
        ([do("promote"), do("train")], "duel: Ask people whether “Model 3” beats “Model 2”"),
        ([do("follow")], "judge: Collect judgments", "as good as each other"),
        ([do("configure", current_ranking="Model 2")], "done: The work is finished", "current ranking"),
    ],
    "a model for export runs in the engine": [
        (
            [do("graded", 90), do("ranking", "engine", 100), do("train", for_export=True), do("follow")],
            "read: Put model 1 to work",
            "in your search engine",
        ),
        (
            [do("job", "verify", "done", params={"number": 1}, result={"verified": False})],
            "read: Put model 1",
        ),
        (
            [do("job", "verify", "done", params={"number": 1}, result={"verified": True})],
            "done: The work is finished",
        ),
    ],
    "two runs and no model": [
        (
            [do("queries", 60, split="test"), do("ranking", "old", 5), do("ranking", "new", 0.3, 1)],
            "duel: Ask people whether “new” beats “old”",
        ),
        ([do("follow")], "judge: Judge the duel of “new” and “old”"),
        ([do("fight")], "read: “new” is better than “old”"),
        ([do("exclude", "admin")], "duel: Reopen the duel of “new” and “old”"),
        ([do("exclude", "admin", excluded=False), do("follow")], "read: “new” is better than “old”"),
        ([do("ranking", "new", 1, 2)], "duel: Ask people whether “new” beats “old”"),
    ],
    "an engine": [
        (
            [
                do("queries"),
                do("snapshot", "Monday", {"q": "title"}),
                do("snapshot", "Tuesday", {"q": "title"}),
            ],
            "invite: Invite annotators",
        ),
        ([do("configure", current_ranking="Tuesday")], "invite: Invite annotators"),
        ([do("snapshot", "Tuned", {"q": "body"})], "duel: Ask people whether “Tuned” beats “Tuesday”"),
        (
            [do("scheduled_engine"), do("job", "snapshot", "failed", params={"name": "live"}, error="Down.")],
            "read: The last snapshot of “live” failed",
            "Down.",
        ),
    ],
    "a first model is one that the engine can run": [
        (
            [do("graded", 90), do("snapshot", "Monday", {}, noise=100, f1={}, f2={})],
            "train: Train a first model",
            "for export",
        ),
        ([do("follow")], "duel: Ask people whether “Model 1” beats “Monday”"),
        ([do("follow")], "read: Put model 1 to work", "can run in your search engine, “live”"),
    ],
    "a model's duel has no verdict": [
        ([do("graded", 90), do("ranking", "engine", 100), do("train"), do("follow")], "read: Put model 1"),
        ([do("exhaust_duel", lead_at_most=0.3)], "import: Bring in more queries"),
        ([do("exhaust_duel", lead_at_most=0.03)], "judge: Collect judgments", "no verdict"),
    ],
    "a model judge": [
        (
            [do("queries", 60), do("judge_model", "llm"), do("job", "run_judge")],
            "wait: A model judge is at work",
        ),
        ([do("cancel_jobs"), do("votes", 300, by="llm")], "train: Train a first model"),
        ([do("follow"), do("votes", 20)], "train: Retrain on the new judgments"),
    ],
    # Its one annotator cannot give the three opinions that each pair wants.
    "a small project runs out of pairs": [
        (
            [do("configure", overlap_rule="fixed"), do("queries", 3, 3), do("queries", 12, 3, "test")],
            "invite: Invite annotators",
        ),
        ([do("judge_all")], "train: Train a first model", "no more pairs"),
        ([do("follow")], "import: Bring in more queries", "has judged all"),
        ([do("add_candidates")], "judge: Keep judging"),
        ([do("judge_all")], "train: Retrain on the new judgments", "No more pairs"),
        ([do("follow"), do("promote"), do("backward_ranking")], "duel: Ask people"),
        ([do("follow"), do("stop_duel")], "done: The work is finished", "No more training pairs"),
    ],
    "only queued pairs are asked": [
        ([do("configure", planner="manual"), do("queries"), do("votes", 1)], "import: Queue more pairs"),
        ([do("configure", planner="plain", held_out_effort=1)], "import: Have training queries judged"),
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", STORIES)
def test_the_next_step_is_true(name, project, admin, api_as, pages_as, configure, run_jobs):
    story = Story(project, api_as(admin), pages_as(admin), configure, run_jobs)
    for events, expected, *words in STORIES[name]:
        for event in events:
            event(story)
        step = story.step()
        assert f"{step['kind']}: {step['title']}".startswith(expected), (events, step)
        assert all(word in step["why"] for word in words), (events, step)
