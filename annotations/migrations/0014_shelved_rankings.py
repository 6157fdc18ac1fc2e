from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0013_click_logs"),
    ]

    operations = [
        migrations.AddField(
            model_name="ranking",
            name="asked_for_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="ranking",
            name="shelved",
            field=models.BooleanField(default=False),
        ),
    ]
