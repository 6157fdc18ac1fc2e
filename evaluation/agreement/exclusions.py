"""What excluding people has changed: the answers that went, and how far everyone agreed with those in."""

from typing import Any, TypedDict

import numpy as np

from annotations.counting import BY_REASON, Purpose
from annotations.index import CandidateIndex
from annotations.labels import Answers, Labels
from evaluation.agreement.items import comparable
from evaluation.report_types import Number, number
from projects.templatetags.display import figure
from rankmath.annotators import agreement


class WithExcluded(TypedDict):
    alpha_nominal: Number
    alpha_ordinal: Number


class Exclusions(TypedDict):
    """`preferences` and `grades` give the alphas as they would be with the excluded people's answers."""

    annotators: int
    judgments: int
    preferences: WithExcluded | None
    grades: WithExcluded | None
    meaning: str


def exclusions_of(index: CandidateIndex, labels: Labels, now: dict[str, Any]) -> Exclusions | None:
    """`labels` include the excluded. `now` has the report's figures for preferences and grades."""
    people = labels.votes[~labels.votes.by_model]
    if not len(gone := people[people.excluded]):
        return None
    unfair = [reason for reason, purposes in BY_REASON.items() if Purpose.AGREEMENT not in purposes]
    fair, count = people[~np.isin(people.reason, unfair)], len(np.unique(gone.annotator))
    alphas = {
        "preferences": _alphas(index, fair.preferences, mirrored=True),
        "grades": _alphas(index, fair.grades, mirrored=False),
    }
    who = "1 annotator is" if count == 1 else f"{count:,} annotators are"
    sentences = [f"{who} excluded, with {len(gone):,} of the {len(people):,} judgments."]
    for source, before in alphas.items():
        if before and before["alpha_nominal"] is not None:
            after = now[source] and now[source]["alpha_nominal"]
            change = (
                f"from {figure(before['alpha_nominal'])} to {'undefined' if after is None else figure(after)}"
            )
            sentences.append(f"Leaving those out took nominal alpha on {source} {change}.")
    return Exclusions(
        annotators=count,
        judgments=len(gone),
        preferences=alphas["preferences"],
        grades=alphas["grades"],
        meaning=" ".join(sentences),
    )


def _alphas(index: CandidateIndex, answers: Answers, *, mirrored: bool) -> WithExcluded | None:
    if not answers.excluded.any():
        return None
    item, value = comparable(answers, mirrored=mirrored)
    alpha = agreement.krippendorff_alpha(item, value, index.query_of_row[answers.left], mirrored=mirrored)
    return WithExcluded(alpha_nominal=number(alpha.nominal.mean), alpha_ordinal=number(alpha.ordinal.mean))
