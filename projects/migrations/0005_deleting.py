from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0004_explain_top_grade")]

    operations = [
        migrations.AddField("project", "deleting", models.BooleanField(default=False, editable=False))
    ]
