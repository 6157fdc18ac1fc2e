from django.db import migrations

GOLD_LANE = 5


class Migration(migrations.Migration):
    dependencies = [("annotations", "0015_overlap_in_batches")]

    operations = [
        migrations.RunSQL(
            f"""UPDATE annotations_question SET wanted = 0 WHERE lane <> {GOLD_LANE} AND id IN (
                SELECT q.id FROM annotations_ruling r JOIN annotations_question q
                ON q.left_id = r.left_id AND COALESCE(q.right_id, 0) = COALESCE(r.right_id, 0))""",
            migrations.RunSQL.noop,
        )
    ]
