"""What an archive carries, what it leaves out, and where ids hide outside foreign keys."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson
from django.contrib.auth.models import User
from django.db import models

from annotations import models as data
from annotations.importing.staging import TABLES as IMPORTED_TABLES
from annotations.models import queue
from connectors.models import Engine, Judge, JudgeReply, JudgeRun
from evaluation.models import AuditItem, Duel
from projects import models as team
from rankproj.archives.ids import NewIds
from training import models as training

FORMAT, VERSION = "tiebreak-archive", 2
MANIFEST = "manifest.json"

# From a value as the archive has it to the value for this server. JSON is text, and packed data are bytes.
Rewrite = Callable[[Any, NewIds], Any]


@dataclass(frozen=True)
class Table:
    model: Any
    # The lookup from a row to its project.
    owner: str = "project"
    rewrites: dict[str, Rewrite] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.model._meta.label_lower

    @property
    def fields(self) -> dict[str, models.Field]:
        """Jobs stay behind, so nothing can point at one."""
        return {
            one.name: one for one in self.model._meta.concrete_fields if one.related_model is not team.Job
        }

    @property
    def has_own_ids(self) -> bool:
        return not self.model._meta.pk.is_relation

    def rows_of(self, project: team.Project) -> models.QuerySet[Any]:
        return self.model._base_manager.filter(**{self.owner: project.pk}).order_by(
            self.model._meta.pk.attname
        )


def _packed_ids(model: Any) -> Rewrite:
    return lambda packed, ids: ids.of(model, np.frombuffer(packed, "<i8")).astype("<i8").tobytes()


def _in_json(change: Rewrite) -> Rewrite:
    return lambda text, ids: orjson.dumps(change(orjson.loads(text), ids)).decode()


def _ledger(ledger: dict[str, Any], ids: NewIds) -> dict[str, Any]:
    """An unfinished import marks where its rows begin, so that they can be cleared."""
    if marks := ledger.get("marks"):
        ledger["marks"] = {
            one.__name__: ids.last_up_to(one, marks.get(one.__name__, 0)) for one in IMPORTED_TABLES
        }
    return ledger


def _teachers(teachers: dict[str, Any], ids: NewIds) -> dict[str, Any]:
    if pks := teachers.get("judgments"):
        teachers["judgments"] = ids.of(data.Judgment, pks).tolist()
    return teachers


def _ended(status: str, ids: NewIds) -> str:
    return data.Import.Status.FAILED.value if status == data.Import.Status.STAGING else status


def _stopped(status: str, ids: NewIds) -> str:
    return JudgeRun.Status.CANCELLED.value if status == JudgeRun.Status.RUNNING else status


PROJECT = Table(team.Project, "pk")
# Rows come after those that they point at.
TABLES = [
    Table(team.EarlierInstructions),
    # Its `files` are places on the other server's disk.
    Table(data.Import, rewrites={"files": lambda *_: "[]", "ledger": _in_json(_ledger), "status": _ended}),
    Table(data.Query),
    Table(data.Field),
    Table(data.Candidate, "query__project"),
    Table(data.Document),
    Table(
        data.FeatureBlock,
        "query__project",
        {"candidate_ids": _packed_ids(data.Candidate), "field_ids": _packed_ids(data.Field)},
    ),
    Table(data.ClickBlock),
    Table(data.CandidateChange),
    Table(data.Ranking),
    Table(data.FailedSearch, "ranking__project"),
    Table(data.ShapingQueries, "ranking__project"),
    Table(data.ScoreBlock, "ranking__project", {"candidate_ids": _packed_ids(data.Candidate)}),
    Table(data.Annotator),
    Table(data.Judgment),
    Table(data.Ruling),
    Table(data.Gold),
    Table(
        Duel, rewrites={"candidate_ids": _packed_ids(data.Candidate), "query_ids": _packed_ids(data.Query)}
    ),
    Table(AuditItem, "judge__project"),
    # Here, a server of the same name may be another one. So nothing is called until someone asks.
    Table(Engine, rewrites={"every_hours": lambda *_: None}),
    Table(training.Snapshot),
    Table(Judge),
    Table(JudgeRun, "judge__project", {"status": _stopped}),
    Table(JudgeReply, "judge__project"),
    Table(training.PairSet, rewrites={"teachers": _in_json(_teachers)}),
    Table(training.Run),
    Table(training.ModelVersion),
    Table(training.Promotion),
    Table(training.Challenge, "model__project"),
    Table(
        queue.Pool,
        rewrites={"candidate_ids": _in_json(lambda pks, ids: ids.of(data.Candidate, pks).tolist())},
    ),
    Table(queue.Queue),
    Table(queue.Question),
    Table(queue.Assignment, "annotator__project"),
    Table(queue.Seat),
]
# Written in the step that makes the project visible.
MEMBERS = Table(team.Membership)
CARRIED = [PROJECT, *TABLES, MEMBERS]

LEFT_OUT: dict[Any, str] = {
    User: "The manifest names the people. Their passwords stay behind.",
    team.ApiToken: "A secret of this server.",
    team.Invitation: "A secret of this server.",
    team.PasswordLink: "A secret of this server.",
    team.FormReceipt: "Replies to forms that were sent to this server.",
    team.Job: "Work of this server. Imports and runs record their own outcomes.",
    training.FinishedTrial: "Part of a run that has not finished.",
    training.LoopState: "Notes that spare the worker a plan or a run.",
    data.StoredReport: "Computed again when it is next read.",
}
