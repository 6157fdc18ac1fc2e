from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("training", "0004_remember_idle_projects")]

    # Pair sets that exist were stored when none was ever deleted, so they are kept.
    operations = [
        migrations.AddField("pairset", "kept_for_good", models.BooleanField(default=True)),
        migrations.AlterField("pairset", "kept_for_good", models.BooleanField(default=False)),
    ]
