import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import projects.models.project


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slug",
                    models.SlugField(
                        help_text="Used in addresses and commands, and cannot be changed. Letters, digits, - and _.",
                        max_length=64,
                        unique=True,
                        verbose_name="short name",
                    ),
                ),
                ("name", models.CharField(max_length=120)),
                (
                    "simulated",
                    models.BooleanField(
                        default=False, help_text="Its data and its annotators are generated."
                    ),
                ),
                ("arriving", models.BooleanField(default=False, editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                (
                    "asking",
                    models.CharField(
                        choices=[
                            ("better", "Which is better: left, tie or right"),
                            ("how_much", "By how much: five steps"),
                            ("grade", "Grade each candidate"),
                        ],
                        default="better",
                        help_text="Two candidates are always shown side by side. Earlier answers of every kind still count.",
                        max_length=12,
                        verbose_name="the question",
                    ),
                ),
                (
                    "instructions",
                    models.TextField(
                        blank=True,
                        help_text="Markdown. A change starts a new version. Each judgment records the version in force.",
                        max_length=20000,
                    ),
                ),
                ("instructions_version", models.PositiveIntegerField(default=1)),
                (
                    "top_grade",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="Grades run from 0 to this. Grades already given are not rescaled, so settle it early.",
                        validators=[
                            projects.models.project.a_number,
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(9),
                        ],
                        verbose_name="highest grade",
                    ),
                ),
                (
                    "highlight_terms",
                    models.BooleanField(
                        default=True, verbose_name="highlight the query's words in candidates"
                    ),
                ),
                (
                    "planner",
                    models.CharField(
                        choices=[
                            ("guided", "Ask what teaches the ranker most"),
                            ("plain", "Spread pairs evenly"),
                            ("manual", "Only pairs queued through the API"),
                        ],
                        default="guided",
                        help_text="The ranker never chooses the pairs of held-out queries.",
                        max_length=12,
                        verbose_name="how pairs are chosen",
                    ),
                ),
                (
                    "overlap_rule",
                    models.CharField(
                        choices=[
                            ("sample", "Most pairs once, a random sample several times"),
                            ("fixed", "Every pair several times"),
                            ("disputed", "Another opinion only where answers disagree"),
                        ],
                        default="sample",
                        help_text="Agreement can be measured only on pairs that several people have judged.",
                        max_length=12,
                        verbose_name="which pairs go to several people",
                    ),
                ),
                (
                    "overlap",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="The most people that the queue hands one pair to.",
                        validators=[
                            projects.models.project.a_number,
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(50),
                        ],
                        verbose_name="people for a repeated pair",
                    ),
                ),
                (
                    "overlap_share",
                    models.FloatField(
                        default=0.1,
                        help_text="The share of pairs that are repeated when most are asked once.",
                        validators=[
                            projects.models.project.a_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="pairs in the random sample",
                    ),
                ),
                (
                    "gold_share",
                    models.FloatField(
                        default=0.05,
                        help_text="The share of each annotator's pairs that have a known answer, while there are any to ask.",
                        validators=[
                            projects.models.project.a_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(0.5),
                        ],
                        verbose_name="gold pairs mixed in",
                    ),
                ),
                (
                    "lease_minutes",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="The time starts again while someone works, and a late answer is still kept.",
                        validators=[
                            projects.models.project.a_number,
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                        verbose_name="minutes before an idle pair is passed on",
                    ),
                ),
                (
                    "test_share",
                    models.FloatField(
                        default=0.2,
                        help_text="The share kept for evaluation when a file names no split. No query ever changes sides.",
                        validators=[
                            projects.models.project.a_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="new queries held out",
                    ),
                ),
                (
                    "held_out_effort",
                    models.FloatField(
                        default=0.25,
                        help_text="A larger share measures the ranker more precisely; a smaller one trains it sooner.",
                        validators=[
                            projects.models.project.a_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="judging spent on held-out queries",
                    ),
                ),
                (
                    "weigh_annotators",
                    models.BooleanField(
                        default=True,
                        help_text="Reliability is estimated from gold answers and from agreement with others.",
                        verbose_name="give reliable annotators more weight",
                    ),
                ),
                (
                    "embedding_model",
                    models.CharField(
                        blank=True,
                        help_text="A Hugging Face model's name, or a folder on the server. It adds similarity of meaning to the features computed from text, and needs the embeddings extra.",
                        max_length=300,
                    ),
                ),
                (
                    "retrain_after_judgments",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="0 turns this off.",
                        validators=[
                            projects.models.project.a_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                        verbose_name="retrain after this many new judgments",
                    ),
                ),
                (
                    "retrain_every_hours",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="0 turns this off.",
                        validators=[
                            projects.models.project.a_number,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(8760),
                        ],
                        verbose_name="retrain after this many hours",
                    ),
                ),
                (
                    "auto_promote",
                    models.BooleanField(
                        default=False,
                        help_text="Unless one is clearly worse than the promoted model on training queries.",
                        verbose_name="promote new models automatically",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PasswordLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "role",
                    models.CharField(
                        choices=[("annotator", "Annotator"), ("engineer", "Engineer"), ("admin", "Admin")],
                        default="annotator",
                        max_length=12,
                    ),
                ),
                (
                    "note",
                    models.CharField(
                        blank=True, help_text="Whom it is for. Only admins see this.", max_length=120
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("annotator", "Annotator"), ("engineer", "Engineer"), ("admin", "Admin")],
                        max_length=12,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "project"), name="one_role_a_project")
                ],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=40)),
                ("params", models.JSONField(default=dict)),
                ("lane", models.CharField(choices=[("short", "Short"), ("long", "Long")], max_length=8)),
                ("key", models.CharField(blank=True, max_length=200)),
                ("lock", models.CharField(blank=True, max_length=40)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=12,
                    ),
                ),
                ("progress", models.FloatField(default=0)),
                ("message", models.TextField(blank=True)),
                ("result", models.JSONField(default=dict)),
                ("error", models.TextField(blank=True)),
                ("cancel_requested", models.BooleanField(default=False)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("process", models.CharField(blank=True, max_length=300)),
                ("in_command", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("sent_at", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("heartbeat_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "root",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="projects.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["status", "lane"], name="projects_jo_status_8eb825_idx"),
                    models.Index(fields=["project", "kind"], name="projects_jo_project_da7ae0_idx"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("key", ""), _negated=True),
                        fields=("project", "kind", "key"),
                        name="one_waiting_job",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("status", "running"), models.Q(("lock", ""), _negated=True)),
                        fields=("project", "lock"),
                        name="one_lock_holder",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="EarlierInstructions",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("text", models.TextField(blank=True)),
                ("replaced_at", models.DateTimeField(auto_now_add=True)),
                (
                    "replaced_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="earlier_instructions",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-version"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "version"), name="one_text_a_version")
                ],
            },
        ),
    ]
