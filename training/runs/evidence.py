"""A project's weak evidence: its current ranking, and each source of preferences other than people."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from annotations.counting import Purpose
from annotations.data.current_ranking import current_ranking
from annotations.data.rankings import stored_scores, visible_rankings
from annotations.index import CandidateIndex
from annotations.labels import Labels
from annotations.models import Annotator, ClickBlock, Ranking
from rankmath.clicks.preferences import click_grades, click_pairs
from rankmath.fitting.sources import CurrentRanking, Preferences
from rankmath.fitting.training import completed
from training.runs.options import RunOptions
from training.runs.targets import training_targets

# Each source is cross-validated by itself, so judges beyond those with the most answers make one together.
MOST_JUDGES = 8
CLICKS = "clicks"


def model_judges(index: CandidateIndex, labels: Labels, options: RunOptions) -> Iterator[Preferences]:
    """The votes and grades of each annotator that is a model."""
    votes = labels.votes[labels.votes.by_model].counting_for(Purpose.TRAINING)
    judges = Annotator.objects.filter(project=index.project, is_model=True)
    names = dict(judges.values_list("pk", "name"))
    pks, counts = np.unique(votes.annotator, return_counts=True)
    busiest = [pk for _, _, pk in sorted(zip(-counts, map(names.get, pks), pks, strict=True))]
    teams = [(names[pk], [pk]) for pk in busiest[:MOST_JUDGES]]
    if rest := busiest[MOST_JUDGES:]:
        teams.append(("Other model judges", rest))
    for name, team in teams:
        own = replace(labels, votes=votes[np.isin(votes.annotator, team)], rulings=labels.rulings[:0])
        targets = training_targets(index, own, options)
        yield Preferences(name, "judge", targets.pairs, targets.grades)


def clicks(index: CandidateIndex, labels: Labels, options: RunOptions) -> Iterator[Preferences]:
    """All click logs together, corrected for position."""
    if not ClickBlock.objects.visible(index.project).exists():
        return
    # They bring polars, which a project with no log should not pay for.
    from annotations.clicks.counts import load_counts
    from annotations.clicks.matching import clicks_of, match_queries

    if counts := load_counts(index.project):
        rates = clicks_of(index, counts, match_queries(index.project, counts)).rates
        yield Preferences(
            "Clicks", CLICKS, click_pairs(rates, index.offsets), click_grades(rates, index.offsets)
        )


# Each is given the training queries alone, and yields any number of sources over their rows.
READERS: tuple[Callable[[CandidateIndex, Labels, RunOptions], Iterable[Preferences]], ...] = (
    model_judges,
    clicks,
)


def weak_sources(index: CandidateIndex, labels: Labels, options: RunOptions) -> tuple[Preferences, ...]:
    found = (source for read in READERS for source in read(index, labels, options))
    return tuple(completed(source, index.offsets) for source in found if source.pairs.decided)


def starting_ranking(index: CandidateIndex) -> CurrentRanking | None:
    """The current ranking or, where that is a model, the first imported one.

    A model has learned from people's answers, so those cannot say how far to trust it.
    """
    ranking = current_ranking(index.project)
    if ranking and ranking.kind == Ranking.Kind.MODEL:
        ranking = visible_rankings(index.project).filter(kind=Ranking.Kind.IMPORTED).first()
    return CurrentRanking(ranking.name, stored_scores(ranking, index)) if ranking else None
