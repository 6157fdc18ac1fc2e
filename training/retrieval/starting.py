"""Starting a retrieval: the one way in for the command, the API and the page."""

from django.contrib.auth.models import User
from django.db.models import Q
from rest_framework import serializers

from annotations.models import Document, Field, Import, Query
from projects.errors import Refusal
from projects.jobs import enqueue
from projects.models import Job, Project
from training.features.batch import TITLE_NAMES

RETRIEVE = "retrieve"
# Every retrieval brings this one ranking up to date, so that it never lacks the newer queries.
RANKING = "built-in search"
DEFAULT_TOP, MOST_TOP = 50, 1000


class RetrievalChoices(serializers.Serializer):
    top = serializers.IntegerField(
        default=DEFAULT_TOP, min_value=1, max_value=MOST_TOP, help_text="How many candidates for each query."
    )


def start_retrieval(project: Project, top: int = DEFAULT_TOP, user: User | None = None) -> Job:
    """It waits for imports that are under way, and searches what they bring too."""
    under_way = project.jobs.filter(kind="import", status__in=Job.UNFINISHED).order_by("pk").last()
    if under_way is None:
        check_ready(project)
    key = f"{top} after {under_way.pk}" if under_way else str(top)
    return enqueue(project, RETRIEVE, {"top": top}, user=user, key=key)


def check_ready(project: Project) -> None:
    if lack := what_is_lacking(project):
        raise Refusal(lack, status=409)


def what_is_lacking(project: Project) -> str:
    if not Document.objects.visible(project).exists():
        return "There are no documents to search. Import a table with an id and text for each."
    if not searched_fields(project):
        return "The documents have no text that is shown or is a feature. Choose some under Data, Fields."
    if not Query.objects.visible(project).filter(retired=False).exclude(text="").exists():
        return "There are no queries with text to search for. Import a table with a column named query."
    return ""


def searched_fields(project: Project) -> list[str]:
    """The title comes first: a field of such a name, or else the first of the project's."""
    texts = Field.objects.visible(project).filter(type__in=[Field.Type.TEXT, Field.Type.MARKDOWN])
    names = texts.filter(Q(shown=True) | Q(feature=True)).values_list("name", flat=True)
    return sorted(names, key=lambda name: name.lower() not in TITLE_NAMES)


def last_retrieval(project: Project) -> Import | None:
    return project.imports.filter(name=RANKING, status=Import.Status.PUBLISHED).order_by("pk").last()


def has_news(project: Project, last: Import) -> bool:
    """Whether queries or documents have been imported since that retrieval."""
    later = project.imports.filter(status=Import.Status.PUBLISHED, published_at__gt=last.published_at)
    return later.filter(Q(summary__counts__queries__gt=0) | Q(summary__counts__documents__gt=0)).exists()
