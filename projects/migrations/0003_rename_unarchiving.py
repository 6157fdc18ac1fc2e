from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("projects", "0002_current_ranking")]

    operations = [migrations.RenameField("project", "arriving", "unarchiving")]
