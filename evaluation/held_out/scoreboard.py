"""Every ranking scored on the same held-out queries and labels. Reports and comparisons are read from it."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from annotations.data.current_ranking import current_among
from annotations.data.rankings import promoted_ranking, visible_rankings
from annotations.models import Ranking
from annotations.report_cache import Figures, Parts, ReportKind
from evaluation.held_out.report_types import Basis, RankingScore
from evaluation.held_out.scoring import HeldOut, load_held_out, mean_figure, metric_name, scores_of
from evaluation.ranking_links import UnknownRanking
from projects.models import Project
from rankmath import groups

CHANCE = Ranking(pk=0, name="Chance", description="A random order.", kind="chance", log_odds=True)
# Older models are scored only when they are asked for.
RECENT_MODELS = 3
MOST_TAGS = 50
QUERY_TEXT_KEPT = 300

Named = Ranking | int | str | None


def _compute(project: Project, k: int, source: str | None, compared: list[int], others: list[int]) -> Parts:
    """The `compared` rankings share their queries. One of the `others` may be scored on fewer."""
    rankings = Ranking.objects.filter(project=project)
    held = load_held_out(project, source, rankings.filter(pk__in=compared))
    index, parts = held.index, Parts()
    for ranking in (CHANCE, *rankings.filter(pk__in=compared + others)):
        fair = held.fair_to(ranking) if ranking.pk in others else held
        parts |= _score(fair, ranking, scores_of(ranking, index), k)
    described = {pk: rest for pk, *rest in index.queries.values_list("pk", "text", "tags")}
    texts, tagged = [], defaultdict(list)
    for position, pk in enumerate(index.query_pks.tolist()):
        text, tags = described.get(pk, ("", []))
        texts.append(text[:QUERY_TEXT_KEPT])
        for tag in set(tags):
            tagged[tag].append(position)
    return parts | {
        "basis": {
            "k": k,
            "source": held.relevance.source,
            "metric": metric_name(held.relevance.source, k),
            "queries": held.relevance.counted.sum(),
            "chance": parts["score_0"]["ndcg"],
            "counts": held.counts(),
            "depth": held.depth(),
            "conventions": held.conventions(),
        },
        "annotator_agreement": held.annotator_agreement(),
        "query_pks": index.query_pks,
        "query_ids": index.query_ids,
        "texts": texts,
        "tags": dict(sorted(tagged.items(), key=lambda item: (-len(item[1]), item[0]))),
        "status": held.relevance.status,
        "candidates": np.diff(index.offsets),
        "judged": groups.sums(~np.isnan(held.relevance.grades), index.offsets).astype(np.int64),
    }


def _score(held: HeldOut, ranking: Ranking, scores: np.ndarray, k: int) -> Parts:
    ndcg, judged_share = held.ndcg(scores, k), held.judged_share(scores, k)
    mean, (tied, omitted) = mean_figure(ndcg), held.tied_and_omitted(scores)
    score = {
        "id": ranking.pk,
        "name": ranking.name,
        "description": ranking.description,
        "kind": ranking.kind,
        "ndcg": mean["mean"],
        "ndcg_ci": mean["ci"],
        "judged_share": mean_figure(judged_share)["mean"],
        "tied_share": tied,
        "omitted_share": omitted,
        "measures": held.measures(scores, k, ranking.log_odds),
        "calibration": held.calibration(scores) if ranking.log_odds and ranking.pk else [],
    }
    return {f"score_{ranking.pk}": score, f"ndcg_{ranking.pk}": ndcg, f"judged_{ranking.pk}": judged_share}


SCOREBOARD = ReportKind("held_out_report", _compute)


class Rankings:
    """A project's rankings, with chance last."""

    def __init__(self, project: Project) -> None:
        self.all = [*visible_rankings(project), CHANCE]
        self.current = current_among(project, self.all[:-1])
        self.project = project
        self.models = [one for one in self.all if one.kind == Ranking.Kind.MODEL]
        self.recent_models = [one for one in self.models if not one.scoring_error][-RECENT_MODELS:]
        self.baselines = [one for one in self.all if one.kind != Ranking.Kind.MODEL]

    def promoted_instead_of(self, ranking: Ranking) -> Ranking | None:
        """For a model that does not answer ranking requests, the one that does."""
        promoted = promoted_ranking(self.project) if ranking in self.models and len(self.models) > 1 else None
        return None if promoted == ranking else promoted

    def rivals_of(self, ranking: Ranking) -> list[Ranking]:
        """What a report sets it beside: the current ranking, and then the baselines."""
        rivals = dict.fromkeys([self.current, *self.baselines])
        return [one for one in rivals if one and one.pk != ranking.pk]

    def find(self, named: Named) -> Ranking:
        """By id, else by name. By default the newest model, else the newest but for the current one."""
        if isinstance(named, Ranking):
            return named
        if named is None or named == "":
            challengers = [one for one in self.all[:-1] if one != self.current]
            return (self.models or challengers or self.all[:1])[-1]
        for field in ("pk", "name"):
            for ranking in self.all:
                if str(getattr(ranking, field)) == str(named):
                    return ranking
        raise UnknownRanking(str(named), self.all)


@dataclass(frozen=True)
class Scoreboard:
    figures: Figures
    rankings: Rankings
    ranking: Ranking
    chosen_rival: Ranking | None

    @property
    def baselines(self) -> list[Ranking]:
        """The current ranking, then the strongest first."""
        scores = {one: self.score(one) for one in self.rankings.rivals_of(self.ranking)}
        return sorted(scores, key=lambda one: (not scores[one]["current"], -(scores[one]["ndcg"] or 0)))

    @property
    def against(self) -> Ranking:
        return self.chosen_rival or next(iter(self.baselines), CHANCE)

    @property
    def common_tags(self) -> list[str]:
        return list(self.figures["tags"])[:MOST_TAGS]

    def basis(self) -> Basis:
        basis: Basis = self.figures["basis"]
        return {**basis, "freshness": self.figures.freshness}

    def score(self, ranking: Ranking) -> RankingScore:
        score: RankingScore = self.figures[f"score_{ranking.pk}"]
        return {**score, "current": ranking == self.rankings.current}

    def ndcg(self, ranking: Ranking) -> np.ndarray:
        return self.figures[f"ndcg_{ranking.pk}"]

    def judged_share(self, ranking: Ranking) -> np.ndarray:
        return self.figures[f"judged_{ranking.pk}"]


def load_scoreboard(
    project: Project,
    ranking: Named = None,
    against: Named = None,
    *,
    k: int = 10,
    source: str | None = None,
    wait: bool = False,
) -> Scoreboard:
    """With `wait` the figures are current, however long that takes. Without, it may raise `Pending`."""
    rankings = Rankings(project)
    first, second = rankings.find(ranking), None if against in (None, "") else rankings.find(against)
    compared = {one.pk for one in (first, second or first, *rankings.rivals_of(first))} - {CHANCE.pk}
    others = {one.pk for one in rankings.recent_models} - compared
    figures = SCOREBOARD.figures(
        project, wait=wait, k=k, source=source or None, compared=sorted(compared), others=sorted(others)
    )
    return Scoreboard(figures, rankings, first, second)
