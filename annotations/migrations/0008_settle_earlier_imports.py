from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef, Q


def name_imported_annotators(apps: Any, schema_editor: Any) -> None:
    """A member who already has a file's answers stays linked to its name, and an admin can part them."""
    Annotator, Judgment = (apps.get_model("annotations", name) for name in ("Annotator", "Judgment"))
    imported = Judgment.objects.filter(annotator=OuterRef("pk")).exclude(source=None)
    Annotator.objects.filter(Q(source__isnull=False) | Exists(imported)).update(imported_name=F("name"))


def date_future_answers_by_their_arrival(apps: Any, schema_editor: Any) -> None:
    Judgment = apps.get_model("annotations", "Judgment")
    ahead = Judgment.objects.filter(given_at__gt=F("created_at")).exclude(source=None)
    rows = list(ahead.order_by("given_at", "pk").only("given_at", "created_at"))
    for place, row in enumerate(rows):
        # The microseconds keep them in the order of their stated times.
        row.stated_at, row.given_at = row.given_at, row.created_at + timedelta(microseconds=place)
    Judgment.objects.bulk_update(rows, ["stated_at", "given_at"], batch_size=500)


def hand_back_withdrawn_rows(apps: Any, schema_editor: Any) -> None:
    """An import that did not finish may hold rows of a withdrawn one. They are older than its marks."""
    imports = apps.get_model("annotations", "Import").objects
    for unfinished in imports.exclude(status__in=["published", "withdrawn"]):
        withdrawn = imports.filter(project=unfinished.project_id, status="withdrawn").order_by("pk").last()
        marks = unfinished.ledger.get("marks")
        for name in ("Query", "Candidate", "Field", "Annotator") if withdrawn else ():
            rows = apps.get_model("annotations", name).objects.filter(source=unfinished)
            (rows.filter(pk__lte=marks[name]) if marks else rows).update(source=withdrawn)


class Migration(migrations.Migration):
    dependencies = [("annotations", "0007_linked_annotators_and_exact_values")]

    operations = [
        migrations.RunPython(name_imported_annotators, migrations.RunPython.noop),
        migrations.RunPython(date_future_answers_by_their_arrival, migrations.RunPython.noop),
        migrations.RunPython(hand_back_withdrawn_rows, migrations.RunPython.noop),
    ]
