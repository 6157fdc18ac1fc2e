from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("training", "0003_snapshots"),
    ]

    operations = [
        migrations.AddField(
            model_name="loopstate",
            name="no_plan_due",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="loopstate",
            name="no_run_due",
            field=models.CharField(blank=True, max_length=200),
        ),
    ]
