"""Where a project stands: the facts that the next step rests on, each read when a rule first asks for it."""

from dataclasses import dataclass
from functools import cached_property, partial

from django.db.models import QuerySet

from annotations.data.current_ranking import current_ranking
from annotations.models import ClickBlock, Query, Ranking
from annotations.queue.remaining import has_more_to_ask
from evaluation.duels.following import bring_up_to_date
from evaluation.duels.starting import duels_between
from evaluation.held_out.report_types import Outcome
from evaluation.models import Duel
from projects.models import Job, Project, Role
from rankproj.overview.progress import Progress
from rankproj.overview.steps import make_step
from training.models import ModelVersion, Run
from training.runs.promotion import is_decided
from training.runs.readiness import MIN_QUERIES
from training.runs.starting import runs_of
from training.runs.teachers import why_outdated
from training.runs.versions import versions_of

ENOUGH_TO_TRAIN = 20


@dataclass
class Standing:
    project: Project
    role: Role
    progress: Progress
    promoted: ModelVersion | None
    # What the promoted model learned from that no longer counts, as a sentence.
    promoted_is_outdated: str
    # How it does on held-out queries beside the current ranking, or else the strongest baseline.
    held_out: Outcome | None
    # Whether more judgments have stopped helping.
    levelled_off: bool

    def __post_init__(self) -> None:
        self.step = partial(make_step, self.project)

    @cached_property
    def jobs_under_way(self) -> set[str]:
        return set(self.project.jobs.filter(status__in=Job.UNFINISHED).values_list("kind", flat=True))

    @cached_property
    def current(self) -> Ranking | None:
        return current_ranking(self.project)

    @cached_property
    def more_to_judge(self) -> bool:
        """On training queries."""
        return has_more_to_ask(self.project, Query.Split.TRAIN)

    @cached_property
    def can_learn(self) -> bool:
        """False where a run is known to find nothing but ties."""
        progress = self.progress
        # A large project is counted only now and then, and its first answers may not be in the count.
        is_known = progress["freshness"]["current"] or progress["train"]["judgments"] >= ENOUGH_TO_TRAIN
        if progress["decided_queries"] >= MIN_QUERIES or not is_known:
            return True
        return ClickBlock.objects.visible(self.project).exists()

    @cached_property
    def failed_run(self) -> Run | None:
        """The last run, if it failed."""
        last = runs_of(self.project).first()
        return last if last and last.state.status == Job.Status.FAILED else None

    @cached_property
    def newest(self) -> ModelVersion | None:
        newest = versions_of(self.project).select_related("pair_set", "ranking", "challenge").first()
        return self.promoted if newest == self.promoted else newest

    @cached_property
    def refusal(self) -> str:
        """Why the newest model was found clearly worse, unless it has won a duel or been promoted since."""
        model = self.newest
        if model is None or model == self.promoted or not hasattr(model, "challenge"):
            return ""
        if not model.challenge.found_it_worse or is_win(self.duel_of(model)):
            return ""
        return f"{model.name} was not promoted. {model.challenge.verdict}"

    @cached_property
    def challenger(self) -> ModelVersion | None:
        """The newest model, while it is not promoted and nobody has said no to it."""
        model = self.newest
        return None if model is None or model == self.promoted or self.refusal or is_decided(model) else model

    @cached_property
    def challenger_is_outdated(self) -> str:
        return why_outdated(self.challenger) if self.challenger else ""

    @property
    def contender(self) -> ModelVersion | None:
        """The model that is worth putting to the test."""
        return self.challenger or self.promoted

    @cached_property
    def duel(self) -> Duel | None:
        """The contender's."""
        return self.duel_of(self.contender) if self.contender else None

    @cached_property
    def promoted_duel(self) -> Duel | None:
        return self.duel_of(self.promoted) if self.promoted and self.challenger else self.duel

    def rival_of(self, model: ModelVersion) -> Ranking | None:
        """The current ranking, or the promoted model once that has won a duel or where there is no other."""
        holder = self.promoted.ranking if self.promoted and self.promoted != model else None
        if holder and (self.current is None or self._wins(holder).exists()):
            return holder
        return None if self.current == model.ranking else self.current

    def duel_of(self, model: ModelVersion) -> Duel | None:
        """Its last against its rival."""
        if model.ranking is None:
            return None
        rival = self.rival_of(model)
        duel = duels_between(model.ranking, rival).first() if rival else None
        if duel is None and (model == self.promoted or model.for_export):
            # Putting it to work changes its rival, and its win over the one before stands.
            duel = self._wins(model.ranking).last()
        return duel and self.checked(duel)

    def checked(self, duel: Duel) -> Duel:
        """An exclusion or a withdrawal may have undone its verdict."""
        return duel if duel.revision == self.project.revision else bring_up_to_date(duel)

    def _wins(self, ranking: Ranking) -> QuerySet[Duel]:
        return self.project.duels.filter(ranking=ranking, outcome=Duel.Outcome.BETTER).order_by("pk")


def is_win(duel: Duel | None) -> bool:
    return duel is not None and duel.outcome == Duel.Outcome.BETTER


def is_no_gain(duel: Duel | None) -> bool:
    if duel and duel.outcome == Duel.Outcome.EXHAUSTED and not duel.stopped:
        # More queries could show only a slight lead, so a better model is the likelier way to a win.
        return duel.high < 2 * duel.margin
    return duel is not None and duel.outcome in (Duel.Outcome.WORSE, Duel.Outcome.SAME)
