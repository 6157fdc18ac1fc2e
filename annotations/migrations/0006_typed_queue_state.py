import random
from typing import Any

from django.db import migrations, models

# In the order in which the JSON listed them.
LANES = ["returned", "requested", "guided", "plain", "held_out", "gold"]


def copy_to_columns(apps: Any, schema_editor: Any) -> None:
    Queue, Seat = (apps.get_model("annotations", name) for name in ("Queue", "Seat"))
    for pk, state in list(Queue.objects.values_list("pk", "state")):
        same = ("epoch", "overlap_settings", "screen_settings", "revision", "held_out_owed", "plain_added")
        planned_out = [LANES[lane] for lane in state.get("planned_out", [])]
        Queue.objects.filter(pk=pk).update(
            **dict(zip(LANES, state.get("ends", []), strict=False)),
            **{name: state[name] for name in same if name in state},
            plain_planned="plain" in planned_out,
            held_out_planned="held_out" in planned_out,
            plain_after=(state.get("plain_after") or [None])[-1],
        )
    for pk, place in list(Seat.objects.values_list("pk", "place")):
        Seat.objects.filter(pk=pk).update(
            **dict(zip(LANES, place.get("cursors", []), strict=False)),
            epoch=place.get("epoch", 0),
            streak=place.get("run", 0),
            streak_lane=place.get("lane", 0),
            streak_query=place.get("query") or None,
            gold_owed=place.get("gold_owed", random.random()),
        )


def a_query() -> models.Field:
    return models.ForeignKey(
        "annotations.query",
        models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
        null=True,
        related_name="+",
    )


class Migration(migrations.Migration):
    dependencies = [("annotations", "0005_rescoring_watermarks")]

    operations = [
        *[
            migrations.AddField(model, lane, models.BigIntegerField(default=0))
            for model in ("queue", "seat")
            for lane in LANES
        ],
        migrations.AddField("queue", "epoch", models.IntegerField(default=0)),
        migrations.AddField("queue", "overlap_settings", models.CharField(default="", max_length=100)),
        migrations.AddField("queue", "screen_settings", models.CharField(default="", max_length=100)),
        migrations.AddField("queue", "revision", models.BigIntegerField(default=0)),
        migrations.AddField("queue", "held_out_owed", models.FloatField(default=0)),
        migrations.AddField("queue", "held_out_planned", models.BooleanField(default=False)),
        migrations.AddField("queue", "plain_planned", models.BooleanField(default=False)),
        migrations.AddField("queue", "plain_after", a_query()),
        migrations.AddField("queue", "plain_added", models.BooleanField(default=False)),
        migrations.AddField("seat", "epoch", models.IntegerField(default=0)),
        migrations.AddField("seat", "streak", models.SmallIntegerField(default=0)),
        migrations.AddField("seat", "streak_lane", models.PositiveSmallIntegerField(default=0)),
        migrations.AddField("seat", "streak_query", a_query()),
        migrations.AddField("seat", "gold_owed", models.FloatField(default=0)),
        migrations.RunPython(copy_to_columns),
        migrations.RemoveField("queue", "state"),
        migrations.RemoveField("seat", "place"),
    ]
