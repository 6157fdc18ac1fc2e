"""The agreement report: how far people agree, where they contradict themselves, and whom to trust."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, Literal, TypedDict

import numpy as np

from annotations.counting import Purpose
from annotations.index import CandidateIndex, load_index
from annotations.labels import NOBODY, Answers, Labels, load_labels
from annotations.models import Annotator
from annotations.report_cache import Freshness, Parts, ReportKind
from evaluation.agreement.annotators import AnnotatorRow, annotator_rows
from evaluation.agreement.exclusions import Exclusions, exclusions_of
from evaluation.agreement.items import comparable
from evaluation.agreement.judges import JudgeRow, judge_lines, judge_rows
from evaluation.agreement.weights import annotator_weights, imported_order
from evaluation.report_types import Interval, Number, bounds, number
from projects.models import Project
from projects.templatetags.display import figure, interval, percent
from rankmath.annotators import agreement
from rankmath.fitting.soft_targets import vote_pairs

KAPPA_ITEMS = 20
MOST_KAPPAS = 1000
MOST_CYCLIC_QUERIES = 20


class Alphas(TypedDict):
    """`items` and `judgments` count the pairs or candidates that have at least two answers."""

    alpha_nominal: Number
    alpha_nominal_ci: Interval
    alpha_ordinal: Number
    alpha_ordinal_ci: Interval
    raw_agreement: Number
    items: int
    judgments: int
    all_judgments: int
    left_out_as_disputed: int
    meaning: str


class Kappa(TypedDict):
    first: str
    second: str
    of: Literal["preferences", "grades"]
    items: int
    kappa: Number


class CyclicQuery(TypedDict):
    id: int
    query_id: str
    candidates_in_cycles: int
    cyclic_triangles: int


class Cycles(TypedDict):
    triangles: int
    cyclic_triangles: int
    cyclic_share: Number
    queries_with_cycles: int
    worst: list[CyclicQuery]


class AgreementReport(TypedDict):
    """Only `excluded` takes any account of people who are excluded."""

    preferences: Alphas | None
    grades: Alphas | None
    models: list[JudgeRow]
    kappas: list[Kappa]
    cycles: Cycles
    annotators: int
    flagged: int
    excluded: Exclusions | None
    freshness: Freshness


def agreement_report(project: Project, *, wait: bool = True) -> AgreementReport:
    figures = AGREEMENT.figures(project, wait=wait)
    report: AgreementReport = figures["report"]
    return {**report, "freshness": figures.freshness}


def annotator_report(project: Project, *, wait: bool = True) -> tuple[list[AnnotatorRow], Freshness]:
    figures = AGREEMENT.figures(project, wait=wait)
    return figures["annotators"], figures.freshness


def agreement_text(report: AgreementReport) -> str:
    """The report for a terminal."""
    lines = []
    for title, items, one in (
        ("Preferences", "pairs", report["preferences"]),
        ("Grades", "candidates", report["grades"]),
    ):
        if one:
            lines += [
                f"{title}: {one['judgments']:,} judgments of {one['items']:,} {items} judged twice or more",
                f"  Alpha, nominal  {figure(one['alpha_nominal'])}  ({interval(one['alpha_nominal_ci'])})",
                f"  Alpha, ordinal  {figure(one['alpha_ordinal'])}  ({interval(one['alpha_ordinal_ci'])})",
                f"  Raw agreement   {percent(one['raw_agreement'])}",
                f"  {one['meaning']}",
            ]
    if lines:
        lines.append(f"Annotators: {report['annotators']:,}, of whom {report['flagged']:,} flagged")
    elif not report["excluded"]:
        lines.append("No person has judged anything in this project yet.")
    if report["excluded"]:
        lines.append(report["excluded"]["meaning"])
    return "\n".join([*lines, *(line for judge in report["models"] for line in judge_lines(judge))])


def _compute(project: Project) -> Parts:
    """The annotators' rows take as long as all the rest, which a second thread does meanwhile."""
    with ThreadPoolExecutor(1) as helper:
        # Two threads must not load SciPy at once.
        loading = helper.map(import_module, ["scipy.special", "scipy.sparse.csgraph"])
        index = load_index(project)
        labels = load_labels(index, with_excluded=True)
        names = dict(Annotator.objects.filter(project=project).values_list("pk", "name"))
        list(loading)
        among_people = helper.submit(_among_people, index, labels, names)
        hint = imported_order(index)
        weights = helper.submit(
            lambda: annotator_weights(index, labels, hint) if project.weigh_annotators else {}
        )
        models = judge_rows(index, labels)
        rows = annotator_rows(project, labels, hint, lambda: among_people.result()[1], weights.result)
    report = among_people.result()[0] | {
        "models": models,
        "annotators": sum(not row["excluded"] for row in rows),
        "flagged": sum(row["flag"] is not None and not row["excluded"] for row in rows),
    }
    return {"report": report, "annotators": rows}


def _among_people(
    index: CandidateIndex, labels: Labels, names: dict[int, str]
) -> tuple[dict[str, Any], tuple[np.ndarray, np.ndarray]]:
    """Alphas, kappas and cycles; and whose each answer is, with how far it agrees with the others."""
    people = labels.votes.counting_for(Purpose.RELIABILITY)
    report: dict[str, Any] = {"preferences": None, "grades": None}
    kappas, who, agrees = [], [np.zeros(0, np.int64)], [np.zeros(0)]
    for source, given in (("preferences", people.preferences), ("grades", people.grades)):
        if not len(given):
            continue
        fair, mirrored = given.counting_for(Purpose.AGREEMENT), source == "preferences"
        item, value = comparable(fair, mirrored=mirrored)
        alpha = agreement.krippendorff_alpha(item, value, index.query_of_row[fair.left], mirrored=mirrored)
        report[source] = _alphas(alpha, len(given), len(given) - len(fair), mirrored)
        kappas += _kappas(item, value, fair.annotator, source, names)
        with_others = agreement.agreement_with_others(item, value)
        who.append(fair.annotator[~np.isnan(with_others)])
        agrees.append(with_others[~np.isnan(with_others)])

    report["kappas"] = sorted(kappas, key=lambda kappa: -kappa["items"])[:MOST_KAPPAS]
    report["cycles"] = _cycles(index, people.preferences)
    report["excluded"] = exclusions_of(index, labels, report)
    return report, (np.concatenate(who), np.concatenate(agrees))


AGREEMENT = ReportKind("agreement_report", _compute)


def _alphas(alpha: agreement.Alpha, judgments: int, disputed: int, preferences: bool) -> Alphas:
    nominal, ordinal = alpha.nominal, alpha.ordinal
    if not alpha.items:
        meaning = "Alpha is undefined until something has been judged by two people."
    elif np.isnan(nominal.mean):
        meaning = "Alpha is undefined, because every answer is the same."
    elif not ordinal.low > 0:
        meaning = (
            "So far, agreement cannot be told from chance. Check the instructions, or repeat more pairs."
        )
    else:
        meaning = "People agree more than chance would have them."
        if preferences:
            place = "below" if nominal.high < 0.13 else "above" if nominal.low > 0.34 else "in line with"
            meaning += (
                f" That is {place} real crowds, who reach a nominal 0.13 to 0.34 on side-by-side votes."
            )
    return Alphas(
        alpha_nominal=number(nominal.mean),
        alpha_nominal_ci=bounds(nominal.low, nominal.high),
        alpha_ordinal=number(ordinal.mean),
        alpha_ordinal_ci=bounds(ordinal.low, ordinal.high),
        raw_agreement=number(alpha.raw.mean),
        items=alpha.items,
        judgments=alpha.judgments,
        all_judgments=judgments,
        left_out_as_disputed=disputed,
        meaning=meaning,
    )


def _kappas(
    item: np.ndarray, value: np.ndarray, who: np.ndarray, source: Any, names: dict[int, str]
) -> list[Kappa]:
    named = who != NOBODY
    pks, numbered = np.unique(who[named], return_inverse=True)
    found = agreement.weighted_kappas(
        item[named],
        value[named],
        numbered,
        mirrored=source == "preferences",
        least=KAPPA_ITEMS,
        most=MOST_KAPPAS,
    )
    return [
        Kappa(first=names[pks[first]], second=names[pks[second]], of=source, items=items, kappa=number(kappa))
        for first, second, items, kappa in zip(*found, strict=True)
    ]


def _cycles(index: CandidateIndex, votes: Answers) -> Cycles:
    found = agreement.preference_cycles(vote_pairs(votes.left, votes.right, votes.value), index.offsets)
    triangles, cyclic = int(found.triangles.sum()), int(found.cyclic.sum())
    return Cycles(
        triangles=triangles,
        cyclic_triangles=cyclic,
        cyclic_share=cyclic / triangles if triangles else None,
        queries_with_cycles=int(np.count_nonzero(found.in_cycle)),
        worst=[
            CyclicQuery(
                id=index.query_pks[query],
                query_id=index.query_ids[query],
                candidates_in_cycles=found.in_cycle[query],
                cyclic_triangles=found.cyclic[query],
            )
            for query in np.lexsort((-found.in_cycle, -found.cyclic))[:MOST_CYCLIC_QUERIES]
            if found.in_cycle[query]
        ],
    )
