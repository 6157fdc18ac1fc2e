"""Reading an archive into a project that nobody can see until all of it is there."""

import shutil
from datetime import UTC
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from uuid import uuid4

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import models

from annotations.importing.staging import ROWS_A_TRANSACTION, chunks
from projects.db.bulk import insert_rows
from projects.errors import Refusal
from projects.jobs import RunningJob
from projects.models import Project
from rankproj.archives.checking import check_judgments, check_models
from rankproj.archives.ids import NO_ROW, NewIds, reserve_ids
from rankproj.archives.people import account_for, notes_on
from rankproj.archives.reading import Archive, Columns
from rankproj.archives.tables import MEMBERS, PROJECT, TABLES, Table
from rankproj.archives.upgrading import up_to_date


def unpack(archive: Archive, job: RunningJob) -> None:
    clear(job.project)
    if archive.unpacked_bytes > shutil.disk_usage(settings.DATA_DIR).free:
        raise Refusal(
            f"This archive unpacks to {archive.unpacked_bytes >> 20:,} MB, and the disk has less free."
        )
    waiting = partial(job.progress, 0, "Upgrading an archive that an older version made")
    with up_to_date(archive, scratch_folder(job.project), waiting) as current:
        _Unpacker(current, job).run()


def refuse_taken(slug: str) -> None:
    if Project.objects.filter(slug__iexact=slug).exists():
        message = f"There is already a project with the short name “{slug}”. Choose another for this one."
        raise Refusal(message, code="taken", status=409)


def clear(project: Project) -> None:
    """Deletes what an attempt that did not finish has written."""
    assert project.unarchiving
    for table in reversed(TABLES):
        rows = table.rows_of(project).order_by().values_list("pk", flat=True)
        while pks := list(rows[: ROWS_A_TRANSACTION // 5]):
            table.model._base_manager.filter(pk__in=pks).delete()
    for path in Path(default_storage.path(files_folder(project))).glob("*"):
        default_storage.delete(f"{files_folder(project)}/{path.name}")
    shutil.rmtree(scratch_folder(project), ignore_errors=True)


def scratch_folder(project: Project) -> Path:
    return settings.DATA_DIR / "unarchiving" / str(project.pk)


def files_folder(project: Project) -> str:
    return f"unarchived/{project.pk}"


class _Unpacker:
    def __init__(self, archive: Archive, job: RunningJob) -> None:
        self.archive, self.job, self.project = archive, job, job.project
        self.ids = NewIds()
        self._files = {"": ""}
        # Accounts are made in the last step, so until then rows name nobody: (model, field, pk, old user id).
        self._mentions: list[tuple[Any, str, int, int]] = []

    def run(self) -> None:
        archive = self.archive
        self.ids.add(Project, archive.ids(PROJECT), [self.project.pk])
        for table in [*TABLES, MEMBERS]:
            if table.has_own_ids:
                old = archive.ids(table)
                self.ids.add(table.model, old, reserve_ids(table.model, len(old)))
        total, done = sum(map(archive.count, TABLES)), 0
        for table in TABLES:
            for columns in archive.batches(table):
                self.job.progress(done / total, str(table.model._meta.verbose_name).capitalize() + " rows")
                done += self._insert(table, self._set_people_aside(table, self._rewritten(table, columns)))
        check_judgments(self.project)
        check_models(self.project)
        with self.job.publishing():
            self._add_people()
            self._reveal()

    def _rewritten(self, table: Table, columns: Columns) -> Columns:
        for name, values in columns.items():
            field = table.fields[name]
            if name in table.rewrites:
                columns[name] = [table.rewrites[name](value, self.ids) for value in values]
            elif isinstance(field, models.FileField):
                columns[name] = [self._stored(value) for value in values]
            elif field.related_model is not User and (field.is_relation or field.primary_key):
                new = self.ids.of(field.related_model or table.model, np.array(values, np.float64))
                if field.primary_key and NO_ROW in new:
                    raise ValueError(f"{table.name} has a row that is not listed")
                columns[name] = [old and pk for old, pk in zip(values, new.tolist(), strict=True)]
        return columns

    def _stored(self, name: str) -> str:
        if name not in self._files:
            own_name = f"{files_folder(self.project)}/{uuid4().hex}{PurePosixPath(name).suffix}"
            with self.archive.zipped.open(f"files/{name}") as member:
                self._files[name] = default_storage.save(own_name, File(member))
        return self._files[name]

    def _set_people_aside(self, table: Table, columns: Columns) -> Columns:
        for name in [name for name in columns if table.fields[name].related_model is User]:
            named = zip(columns["id"], columns.pop(name), strict=True)
            self._mentions += [(table.model, name, pk, user) for pk, user in named if user]
        return columns

    def _insert(self, table: Table, columns: Columns) -> int:
        rows = list(zip(*columns.values(), strict=True))
        with self.job.writing():
            insert_rows(table.model, list(columns), rows)
        return len(rows)

    def _add_people(self) -> None:
        accounts = {person["id"]: account_for(person) for person in self.archive.people}
        users = {old: account.user.pk for old, account in accounts.items()}
        self.job.result["notes"] = notes_on(accounts.values())

        rows_naming: dict[tuple[Any, str, int], list[int]] = {}
        for model, name, pk, user in self._mentions:
            rows_naming.setdefault((model, name, users[user]), []).append(pk)
        for (model, name, user), pks in rows_naming.items():
            for some in chunks(pks):
                model._base_manager.filter(pk__in=some).update(**{name: user})
        for columns in self.archive.batches(MEMBERS):
            columns["user"] = [users[user] for user in columns["user"]]
            self._insert(MEMBERS, self._rewritten(MEMBERS, columns))

    def _reveal(self) -> None:
        slug = self.job.params["slug"]
        refuse_taken(slug)
        (columns,) = self.archive.batches(PROJECT)
        values = {name: value for name, (value,) in columns.items()} | {"id": self.project.pk, "slug": slug}
        project = Project(**values | {"unarchiving": False})
        project.clean_fields()
        # The archive's times are in UTC, and SQLite's form of them does not say so.
        project.created_at = project.created_at.replace(tzinfo=UTC)
        project.save(force_update=True)
        self.job.result["project"] = slug
