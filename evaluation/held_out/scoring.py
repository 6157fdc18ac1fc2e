"""The held-out queries with today's labels, and what any scores achieve on them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annotations.counting import Purpose
from annotations.data.rankings import load_scores
from annotations.index import CandidateIndex, load_index
from annotations.labels import Answers, load_labels
from annotations.models import FailedSearch, Query, Ranking
from annotations.shaping import could_have_shaped
from evaluation.held_out.relevance import Relevance, Source, Status, peoples_answers, relevance_from
from evaluation.held_out.report_types import CalibrationStep, Counts, Measures
from evaluation.report_types import Figure, figure, number
from projects.models import Project
from rankmath import groups
from rankmath.fitting.soft_targets import grade_pairs
from rankmath.intervals import mean_interval, ratio_interval
from rankmath.metrics import calibration, measures
from rankmath.pairs import Pairs
from rankmath.ties import tied_runs


@dataclass(frozen=True)
class HeldOut:
    """Scores passed to its methods have an entry for each row of `index`."""

    index: CandidateIndex
    relevance: Relevance
    answers: Answers
    unruled_votes: Answers

    @cached_property
    def grades(self) -> np.ndarray:
        """NaN throughout a query that is left out."""
        return np.where(self._counted_rows, self.relevance.grades, np.nan)

    @cached_property
    def _counted_rows(self) -> np.ndarray:
        return groups.spread(self.relevance.counted, self.index.offsets)

    @cached_property
    def votes(self) -> Pairs:
        """Each vote by itself or, where there are only grades, the pairs that they imply."""
        votes, grades = self.answers.preferences, self.answers.grades
        if len(votes):
            return Pairs(votes.left, votes.right, votes.value, votes.weight)
        return grade_pairs(grades.left, grades.value, self.index.offsets, grades.weight)

    def without(self, barred: np.ndarray) -> "HeldOut":
        """Leaves out the queries that `barred_queries` gave a reason for."""
        fair = barred == Status.COUNTED
        relevance = replace(self.relevance, status=np.where(fair, self.relevance.status, barred))
        answers, votes = (_about(some, fair, self.index) for some in (self.answers, self.unruled_votes))
        return HeldOut(self.index, relevance, answers, votes)

    def fair_to(self, ranking: Ranking) -> "HeldOut":
        return self.without(barred_queries(self.index, [ranking]))

    def ndcg(self, scores: np.ndarray, k: int = 10) -> np.ndarray:
        return measures.ndcg(scores, self.grades, self.index.offsets, k)

    def chance(self, k: int = 10) -> np.ndarray:
        return measures.chance_ndcg(self.grades, self.index.offsets, k)

    def judged_share(self, scores: np.ndarray, k: int = 10) -> np.ndarray:
        shares = measures.judged_share(scores, self.grades, self.index.offsets, k)
        return np.where(self.relevance.counted, shares, np.nan)

    def tied_and_omitted(self, scores: np.ndarray) -> tuple[float | None, float | None]:
        """The shares of the judged candidates that share their score with another, and that have none."""
        scores, _, offsets = measures.judged_only(scores, self.grades, self.index.offsets)
        if not len(scores):
            return None, None
        runs = tied_runs(scores, ~np.isnan(scores) * 1.0, offsets)
        return number(runs.total[runs.size > 1].sum() / len(scores)), number(np.isnan(scores).mean())

    def measures(self, scores: np.ndarray, k: int, log_odds: bool) -> Measures:
        offsets, relevant_from = self.index.offsets, self.relevance.relevant_from
        judged = measures.judged_only(scores, self.grades, offsets)
        return Measures(
            map=mean_figure(measures.average_precision(*judged, relevant_from)),
            mrr=mean_figure(measures.reciprocal_rank(*judged, relevant_from)),
            precision=mean_figure(measures.precision(*judged, k, relevant_from)),
            recall=mean_figure(measures.recall(*judged, k, relevant_from)),
            pairwise_accuracy=figure(calibration.pairwise_accuracy(scores, self.votes, offsets)),
            log_loss=figure(calibration.log_loss(scores, self.votes if log_odds else Pairs.empty(), offsets)),
        )

    def calibration(self, scores: np.ndarray) -> list[CalibrationStep]:
        return [
            CalibrationStep(predicted=step.predicted, observed=figure(step.observed), votes=step.votes)
            for step in calibration.calibration(scores, self.votes, self.index.offsets)
        ]

    def annotator_agreement(self) -> Figure:
        """How often two people who both chose a side chose the same: the yardstick for accuracy."""
        votes = self.unruled_votes
        votes = votes[votes.value != 0.5]
        _, first, pair = np.unique(votes.item, return_index=True, return_inverse=True)
        total = np.bincount(pair)
        one_side = np.bincount(pair, (votes.value > 0.5) == (votes.left < votes.right))
        same = (one_side * (one_side - 1) + (total - one_side) * (total - one_side - 1)) / np.maximum(
            total - 1, 1
        )
        query = self.index.query_of_row[votes.left[first]]
        return figure(ratio_interval(np.bincount(query, same), np.bincount(query, total * (total > 1))))

    def counts(self) -> Counts:
        votes = self.answers.preferences
        left_out = [status for status in Status if status != Status.COUNTED]
        return Counts(
            held_out_queries=len(self.index.query_pks),
            left_out={status.key: int((self.relevance.status == status).sum()) for status in left_out},
            candidates=int(self._counted_rows.sum()),
            judged_candidates=int((~np.isnan(self.grades)).sum()),
            grades=len(self.answers.grades),
            votes=len(votes),
            tied_votes=int((votes.value == 0.5).sum()),
        )

    def depth(self) -> str:
        """How far down the lists people have looked, and what that does to the figures."""
        queries, judged = self.relevance.counted.sum(), (~np.isnan(self.grades)).sum()
        if not queries:
            return ""
        listed = self._counted_rows.sum()
        depth = (
            f"On average {judged / queries:,.1f} of a query's {listed / queries:,.1f} candidates are judged."
        )
        if judged == listed:
            depth = "Every candidate of the scored queries is judged."
        if judged < listed / 2:
            depth += " On so few, NDCG runs high."
        if judged < listed / 2 or self.relevance.source == Source.PREFERENCES:
            depth += " A real lead can look several times smaller here, so a small one is no sign of a draw."
        return depth

    def conventions(self) -> dict[str, str]:
        graded = self.relevance.source == Source.GRADES
        return {
            "relevance": "Each candidate's mean grade."
            if graded
            else "Bradley-Terry scores fitted to each query's votes, stretched to grades from 0 to 3. "
            "“Neither is relevant” marks grade 0.",
            "gain": "2^grade − 1, discounted by 1 / log2(rank + 1).",
            "unjudged": "Unjudged candidates are taken out of the list.",
            "omitted": "A candidate that a ranking omits earns it nothing. An omitted query scores 0.",
            "ties": "Figures are averaged over every order of tied scores.",
            "relevant": f"A grade from {self.relevance.relevant_from:g} up, for MAP, MRR, precision, recall.",
            "pairs": "Pairwise accuracy leaves tied votes out, and log loss keeps them."
            if len(self.answers.preferences)
            else "Pairwise accuracy and log loss use pairs of candidates whose grades differ.",
            "intervals": "95% t intervals over queries, each counted once.",
        }


def load_held_out(project: Project, source: str | None = None, rankings: Iterable[Ranking] = ()) -> HeldOut:
    """Without the queries that would flatter one of the `rankings`."""
    index = load_index(project, split=Query.Split.TEST)
    labels, barred = load_labels(index), barred_queries(index, rankings)
    answers = _about(peoples_answers(labels), barred == Status.COUNTED, index)
    votes = labels.votes.counting_for(Purpose.AGREEMENT).preferences
    return HeldOut(index, relevance_from(index, answers, source), answers, votes).without(barred)


def _about(answers: Answers, queries: np.ndarray, index: CandidateIndex) -> Answers:
    return answers[queries[index.query_of_row[answers.left]]]


def barred_queries(index: CandidateIndex, rankings: Iterable[Ranking]) -> np.ndarray:
    """A status for each query: why a held-out one cannot judge these rankings, or else `COUNTED`."""
    rankings = list(rankings)
    learned = index.held_out & could_have_shaped(index, rankings)
    failed = np.isin(index.query_pks, failed_queries(rankings))
    reasons = [Status.TWIN, Status.LEARNED, Status.FAILED]
    return np.select([index.leaked, learned, failed], reasons, Status.COUNTED)


def failed_queries(rankings: Iterable[Ranking]) -> list[int]:
    """The primary keys of those that one of the rankings omits only because its engine failed."""
    searched = [ranking.pk for ranking in rankings if ranking.kind == Ranking.Kind.IMPORTED]
    return list(FailedSearch.objects.filter(ranking__in=searched).values_list("query", flat=True))


def scores_of(ranking: Ranking, index: CandidateIndex) -> np.ndarray:
    """NaN where the ranking omits a candidate. Chance, which has no row, ties them all."""
    if not ranking.pk:
        return np.zeros(len(index))
    scores = load_scores(ranking, index)
    return measures.missing_last(scores) if ranking.kind == Ranking.Kind.BASELINE else scores


def mean_figure(per_query: np.ndarray) -> Figure:
    return figure(mean_interval(per_query, (0, 1)))


def metric_name(source: str, k: int) -> str:
    return f"NDCG@{k}" if source == Source.GRADES else f"Preference NDCG@{k}"
