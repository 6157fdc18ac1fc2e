from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0006_typed_queue_state"),
        ("projects", "0002_current_ranking"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="annotator",
            name="imported_name",
            field=models.CharField(blank=True, max_length=300),
        ),
        migrations.AddField(
            model_name="featureblock",
            name="exact",
            field=models.BinaryField(null=True),
        ),
        migrations.AddField(
            model_name="import",
            name="all_new",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="judgment",
            name="stated_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(
                condition=models.Q(("imported_name", ""), _negated=True),
                fields=("project", "imported_name"),
                name="one_imported_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="import",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_import_a_key"),
        ),
    ]
