"""Each model judge beside people: how far they agree, and the judge's habits."""

from typing import Literal, NamedTuple, TypedDict

import numpy as np

from annotations.counting import Purpose
from annotations.data.lengths import Lengths
from annotations.data.rankings import visible_rankings
from annotations.index import CandidateIndex
from annotations.labels import Answers, Labels
from annotations.models import Annotator, Ranking
from evaluation.length_taste import longer_wins
from evaluation.models import AuditItem
from evaluation.report_types import Interval, Number, bounds, number
from projects.db.bulk import read_numbers
from projects.templatetags.display import figure, interval, percent
from rankmath.annotators import judges
from rankmath.annotators.agreement import agreement_with_others, three_steps
from rankmath.fitting.soft_targets import mean_grades

# With fewer repeated items in common with the judge, people's agreement is taken from all that they share.
FEWEST_REPEATED = 20


class JudgeRow(TypedDict):
    """`agreement` and `kappa` rest on the `items` that people answered too, and that nothing picked as hard.

    `order_flips` is the share of the pairs seen in `both_orders` whose answer changed with the order.
    `longer_wins` is how often its winner has more words, and `share` its part in the newest model.
    """

    id: int
    name: str
    excluded: bool
    answers: int
    cannot_judge: int
    of: Literal["preferences", "grades"] | None
    items: int
    agreement: Number
    agreement_ci: Interval
    kappa: Number
    people_agreement: Number
    both_orders: int
    order_flips: Number
    order_flips_ci: Interval
    longer_wins: Number
    longer_wins_ci: Interval
    people_longer_wins: Number
    share: Number
    audit_sample: int


class _Said(NamedTuple):
    """Answers that can be compared: grades, or votes on three steps for the pair's lower row."""

    item: np.ndarray
    value: np.ndarray
    row: np.ndarray


def judge_rows(index: CandidateIndex, labels: Labels) -> list[JudgeRow]:
    active = np.unique(np.append(labels.votes.annotator, labels.cannot_judge.annotator)).tolist()
    models = Annotator.objects.filter(project=index.project, is_model=True).order_by("name")
    listed = [one for one in models if one.pk in active]
    if not listed:
        return []
    newest = visible_rankings(index.project).filter(kind=Ranking.Kind.MODEL).last()
    people = labels.votes.counting_for(Purpose.RELIABILITY)
    lengths = Lengths(index)
    peoples_taste = longer_wins(lengths, people.counting_for(Purpose.AUDIT))
    rows = []
    for judge in listed:
        own, sample = labels.votes[labels.votes.annotator == judge.pk], audit_sample(index, judge)
        measure = people[(people.purposes & Purpose.AUDIT > 0) | _is_in(people, sample)]
        of, found, among_people = _compare(index, own, measure)
        votes = _votes(own.preferences)
        twice, gaps = judges.order_effects(votes.item, votes.value)
        flips = judges.share_over_queries(gaps > 0, index.query_of_row[votes.row[twice]])
        taste = longer_wins(lengths, own)
        rows.append(
            JudgeRow(
                id=judge.pk,
                name=judge.name,
                excluded=judge.excluded,
                answers=len(own),
                cannot_judge=int(np.sum(labels.cannot_judge.annotator == judge.pk)),
                of=of if len(found.items) else None,
                items=len(found.items),
                agreement=number(found.agreement.mean),
                agreement_ci=bounds(found.agreement.low, found.agreement.high),
                kappa=number(found.kappa),
                people_agreement=among_people,
                both_orders=len(twice),
                order_flips=number(flips.mean),
                order_flips_ci=bounds(flips.low, flips.high),
                longer_wins=number(taste.mean),
                longer_wins_ci=bounds(taste.low, taste.high),
                people_longer_wins=number(peoples_taste.mean),
                share=newest.judge_shares.get(judge.name) if newest else None,
                audit_sample=len(sample),
            )
        )
    return rows


def judge_lines(row: JudgeRow) -> list[str]:
    """For a terminal."""
    lines = [f"Model judge {row['name']}: {row['answers']:,} answers, {row['cannot_judge']:,} can't judge"]
    if row["items"]:
        what = "pairs" if row["of"] == "preferences" else "grades"
        lines += [
            f"  Agrees with people  {figure(row['agreement'])}  ({interval(row['agreement_ci'])}), "
            f"kappa {figure(row['kappa'])}, on {row['items']:,} {what}",
            f"  People agree        {figure(row['people_agreement'])}",
        ]
    else:
        lines.append("  People have answered no random sample of its work yet. `tiebreak audit` asks them.")
    if row["both_orders"]:
        lines.append(f"  Order changes it    {percent(row['order_flips'])} of {row['both_orders']:,} pairs")
    if row["longer_wins"] is not None:
        people = percent(row["people_longer_wins"])
        lines.append(f"  The longer wins     {percent(row['longer_wins'])}, and with people {people}")
    if row["share"] is not None:
        lines.append(f"  Share of the model  {percent(row['share'])} of the newest")
    return lines


def audit_sample(index: CandidateIndex, judge: Annotator) -> np.ndarray:
    """Two rows for each item. A candidate to grade has -1 for a partner."""
    pks = read_numbers(AuditItem.objects.filter(judge=judge), "left", "right").T
    rows = index.rows(pks)
    return rows[((rows >= 0) | np.isnan(pks)).all(axis=1)]


def items_of(rows: np.ndarray) -> np.ndarray:
    """As `Answers.item`."""
    return (rows.max(axis=1) << 32) | (rows.min(axis=1) + 1)


def _is_in(answers: Answers, sample: np.ndarray) -> np.ndarray:
    return np.where(answers.right < 0, np.isin(answers.left, sample), np.isin(answers.item, items_of(sample)))


def _compare(
    index: CandidateIndex, own: Answers, people: Answers
) -> tuple[Literal["preferences", "grades"], judges.Comparison, Number]:
    """In the way that covers most items. Where one side votes and the other grades, grades become votes."""
    ways = [
        (True, _votes(people.preferences), _votes(own.preferences)),
        (False, _grades(people.grades), _grades(own.grades)),
        (True, _votes(people.preferences), _votes_by_grades(index, own.grades, people.preferences)),
        (True, _votes_by_grades(index, people.grades, own.preferences), _votes(own.preferences)),
    ]
    of_votes, theirs, its = max(ways, key=lambda way: len(np.intersect1d(way[1].item, way[2].item)))
    queries = index.query_of_row[theirs.row]
    found = judges.compare(theirs.item, theirs.value, queries, its.item, its.value, mirrored=of_votes)

    with_others = agreement_with_others(np.unique(theirs.item, return_inverse=True)[1], theirs.value)
    repeated = ~np.isnan(with_others)
    shared = repeated & np.isin(theirs.item, found.items)
    chosen = shared if len(np.unique(theirs.item[shared])) >= FEWEST_REPEATED else repeated
    among_people = float(with_others[chosen].mean()) if chosen.any() else None
    return "preferences" if of_votes else "grades", found, among_people


def _votes(votes: Answers) -> _Said:
    for_lower = np.where(votes.left < votes.right, votes.value, 1 - votes.value)
    return _Said(votes.item, three_steps(for_lower), votes.left)


def _grades(grades: Answers) -> _Said:
    return _Said(grades.item, grades.value, grades.left)


def _votes_by_grades(index: CandidateIndex, grades: Answers, about: Answers) -> _Said:
    """For each pair that `about` has, the higher mean grade wins."""
    about = about[np.unique(about.item, return_index=True)[1]]
    means = mean_grades(grades.left, grades.value, len(index))
    gaps = means[np.minimum(about.left, about.right)] - means[np.maximum(about.left, about.right)]
    known = ~np.isnan(gaps)
    return _Said(about.item[known], 0.5 + np.sign(gaps[known].round(9)) / 2, about.left[known])
