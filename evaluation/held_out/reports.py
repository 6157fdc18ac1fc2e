"""The held-out report of one ranking, and the comparison of two."""

import numpy as np

from annotations.models import Ranking
from evaluation.held_out.report_types import (
    Baseline,
    Comparison,
    HeldOutReport,
    QueryScore,
    RankingScore,
    Slice,
)
from evaluation.held_out.scoreboard import CHANCE, Named, Scoreboard, load_scoreboard
from evaluation.held_out.scoring import mean_figure
from evaluation.held_out.verdicts import Side, differences
from projects.models import Project
from projects.templatetags.display import figure, interval, percent, signed


def held_out_report(
    project: Project, ranking: Named = None, *, k: int = 10, source: str | None = None, wait: bool = True
) -> HeldOutReport:
    """A ranking beside the baselines. A request passes `wait=False`, and must expect `Pending`."""
    return report_of(load_scoreboard(project, ranking, k=k, source=source, wait=wait))


def report_of(board: Scoreboard) -> HeldOutReport:
    others, ndcg = board.baselines, board.ndcg(board.ranking)
    gaps = differences([(_side(board, board.ranking), _side(board, other)) for other in others])
    baselines: list[Baseline] = [
        {**board.score(other), **gap} for other, gap in zip(others, gaps, strict=True)
    ]
    alone = "There is no ranking to compare with chance yet: train a model, or import a run."
    promoted = board.rankings.promoted_instead_of(board.ranking)
    return {
        **board.score(board.ranking),
        **board.basis(),
        "promoted_instead": promoted.name if promoted else None,
        "verdict": baselines[0]["verdict"] if baselines else alone,
        "baselines": baselines,
        "annotator_agreement": board.figures["annotator_agreement"],
        "per_query": [
            QueryScore(query_id=query_id, ndcg=value)
            for query_id, value in zip(board.figures["query_ids"], ndcg.tolist(), strict=True)
            if value == value
        ],
    }


def comparison_of(board: Scoreboard) -> Comparison:
    first, second = board.ranking, board.against
    return {
        **differences([(_side(board, first), _side(board, second))])[0],
        **board.basis(),
        "ranking": board.score(first),
        "against": board.score(second),
        "slices": _slices(board),
    }


def report_text(report: HeldOutReport) -> str:
    """The report for a terminal."""
    scored: list[RankingScore] = [report, *report["baselines"]]
    names = [one["name"] + (" (current)" if one["current"] else "") for one in scored]
    width = max(map(len, names))
    counts = report["counts"]
    left_out = ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in counts["left_out"].items() if n)
    lines = [
        f"{report['metric']} on {report['queries']:,} of {counts['held_out_queries']:,} held-out queries"
        + (f" (left out: {left_out})" if left_out else ""),
        "",
        f"{'':{width}}   NDCG  {'95% interval':14}  Judged  Lead",
    ]
    leads = ["", *(f"{signed(one['difference'])} {one['outcome']}" for one in report["baselines"])]
    for name, one, lead in zip(names, scored, leads, strict=True):
        figures = (
            f"{figure(one['ndcg']):>5}  {interval(one['ndcg_ci']):14}  {percent(one['judged_share']):>6}"
        )
        lines.append(f"{name:{width}}  {figures}  {lead}".rstrip())
    promoted = report.get("promoted_instead")
    serving = promoted and f"This is {report['name']}, but {promoted} answers ranking requests."
    return "\n".join([*lines, "", *filter(None, [report["depth"], report["verdict"], serving])])


def _side(board: Scoreboard, ranking: Ranking, queries: np.ndarray | slice = slice(None)) -> Side:
    ndcg, shares = board.ndcg(ranking)[queries], board.judged_share(ranking)[queries]
    if not ranking.pk:
        return Side("chance", ndcg)
    omitted = ~np.isnan(ndcg) & np.isnan(shares)
    return Side(ranking.name, ndcg, mean_figure(shares)["mean"], int(omitted.sum()))


def _slices(board: Scoreboard) -> list[Slice]:
    tagged = {tag: np.array(board.figures["tags"][tag]) for tag in board.common_tags}
    contests = [
        (_side(board, board.ranking, some), _side(board, board.against, some)) for some in tagged.values()
    ]
    slices: list[Slice] = []
    for (tag, some), (first, second), gap in zip(
        tagged.items(), contests, differences(contests), strict=True
    ):
        mean = mean_figure(first.ndcg)
        slices.append(
            {
                "tag": tag,
                "queries": mean["queries"],
                "ndcg": mean["mean"],
                "ndcg_ci": mean["ci"],
                "against_ndcg": mean_figure(second.ndcg)["mean"],
                "chance": mean_figure(board.ndcg(CHANCE)[some])["mean"],
                "judged_share": first.judged_share,
                **gap,
            }
        )
    return slices
