"""The queue's promises, under random histories of taking, answering, leaving and changing things."""

import random
from collections import Counter

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from annotations.models import Assignment, Document, Gold, Judgment, Lane, Question
from annotations.review.verdicts import give_verdict, remove_verdict
from tests.building import add_query, source_of

State = Assignment.State
someone, position = st.integers(0, 2), st.integers(0, 5)
choices = st.sampled_from(["cant_judge", "undo", "neither"])


class Promises(RuleBasedStateMachine):
    def __init__(self, project, people, configure):
        super().__init__()
        self.project, self.people, self.configure = project, people, configure
        self.savepoint = transaction.savepoint()
        self.handed = [[] for _ in people]
        self.acknowledged = self.versions = 0
        # An answer to an assignment that is no longer held is kept, even where it is one too many.
        self.late = Counter()

    def teardown(self):
        try:
            self.everything_gets_its_overlap()
        finally:
            transaction.savepoint_rollback(self.savepoint)

    @initialize(
        asking=st.sampled_from(["better", "grade"]), overlap=st.integers(1, 2), seed=st.integers(0, 9)
    )
    def start(self, asking, overlap, seed):
        random.seed(seed)
        self.configure(asking=asking, overlap_rule="fixed", overlap=overlap, gold_share=0.5, revision=0)
        self.candidates = add_query(self.project, "q", {name: {"title": name} for name in "abc"})
        self.take(0, 2)

    @rule(who=someone, count=st.integers(1, 3))
    def take(self, who, count):
        self.handed[who] += self.people[who].take(count)

    @rule(who=someone, which=position, choice=choices)
    def answer(self, who, which, choice):
        if not self.handed[who]:
            return
        assignment = self.handed[who][which % len(self.handed[who])]
        screen = Assignment.objects.filter(pk=assignment["id"]) | Assignment.objects.filter(
            lead=assignment["id"]
        )
        if choice == "neither":
            self.late.update(screen.filter(state__gt=State.ANSWERED).values_list("question", flat=True))
        self.people[who].answer(assignment, choice)
        self.acknowledged += 1

    @rule(who=someone, first=choices, second=choices)
    def change_their_mind_while_others_work(self, who, first, second):
        self.take(who, 1)
        self.answer(who, -1, first)
        for other in {0, 1, 2} - {who}:
            self.take(other, 3)
        self.answer(who, -1, second)

    @rule(who=someone)
    def walk_away(self, who):
        self.people[who].walk_away()

    @rule(who=someone)
    def come_back(self, who):
        self.people[who].ask(0, have=[assignment["id"] for assignment in self.handed[who]])

    @rule()
    def make_gold_or_remove_it(self):
        if gold := Gold.objects.first():
            remove_verdict(gold)
        else:
            a, b, _ = self.candidates
            pair = a.query_id, a.pk, None if self.project.asking == "grade" else b.pk
            give_verdict(self.project, Gold, pair, 1, self.people[0].user)

    @rule()
    def replace_a_document(self):
        self.versions += 1
        content = {"title": str(self.versions)}
        same = {"project": self.project, "source": source_of(self.project)}
        Document.objects.create(query=self.candidates[1].query, doc_id="b", content=content, **same)
        self.project.note_change()

    @rule()
    def raise_the_overlap(self):
        self.configure(overlap=min(self.project.overlap + 1, 3))

    @invariant()
    def no_answer_is_lost(self):
        assert Judgment.objects.values("key").distinct().count() == self.acknowledged

    @invariant()
    def counts_are_true_and_overlap_is_never_exceeded(self):
        having = Assignment.objects.filter(state__in=[State.HELD, State.ANSWERED])
        people = Counter(having.values_list("question", flat=True))
        for question in Question.objects.exclude(lane=Lane.GOLD):
            assert question.taken == people[question.pk] <= self.project.overlap + self.late[question.pk]

    def everything_gets_its_overlap(self):
        """Once everyone has worked to the end, a question lacks answers only if nobody is left to ask."""
        for gold in Gold.objects.all():
            remove_verdict(gold)
        for person in self.people * 2:
            person.finish()
        assert Question.objects.count() == 3
        for question in Question.objects.all():
            states = Counter(question.assignments.values_list("state", flat=True))
            able = len(self.people) - states[State.DECLINED]
            assert states[State.ANSWERED] >= min(self.project.overlap, able)


@pytest.mark.django_db
def test_the_queue_keeps_its_promises(project, people, configure):
    run_state_machine_as_test(
        lambda: Promises(project, people[:3], configure),
        settings=settings(max_examples=15, stateful_step_count=12),
    )
