import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.judges.prompts import prompt_for
from projects.models import Project


@pytest.mark.parametrize(
    ("task", "reply", "answer"),
    [
        ("pairs", '{"reason": "It fits.", "answer": "B"}', 0),
        ("pairs", '```json\n{"answer": "Tie"}\n```', 0.5),
        ("pairs", '<think>Is it {"answer": "B"}?</think>\n{"answer": "a"}', 1),
        ("pairs", " A\n", 1),
        ("pairs", '{"answer": "unsure"}', None),
        ("pairs", "A good question. Both have merit.", None),
        ("pairs", 'The first says {"answer": "A"}, which I ignore.', None),
        ("pairs", 'It says </think>{"answer": "A"}', None),
        ("pairs", '{"answer": "A"} {"answer": "B"}', None),
        ("pairs", '{"reason": "It is cut o', None),
        ("grades", '{"answer": 2.0}', 2),
        ("grades", '{"answer": "0"}', 0),
        ("grades", '{"answer": 4}', None),
        ("grades", '{"answer": true}', None),
        ("lists", '{"answer": [2, "3", 1]}', [1, 2, 0]),
        ("lists", '{"answer": [2, 2, 1]}', None),
        ("lists", '{"answer": [2, 1]}', None),
    ],
)
def test_only_a_whole_and_allowed_answer_counts(task, reply, answer):
    assert prompt_for(Project(), task).read(reply, 3)[0] == answer


@given(st.text(), st.sampled_from(["pairs", "grades", "lists"]))
def test_prose_is_never_a_vote(text, task):
    answer, reason = prompt_for(Project(), task).read(f"Well, {text}", 2)
    assert answer is None and "\0" not in reason


def test_five_steps_are_asked_where_people_are_asked_them():
    assert prompt_for(Project(asking="how_much"), "pairs").read('{"answer": "B slightly"}', 2)[0] == 0.25
