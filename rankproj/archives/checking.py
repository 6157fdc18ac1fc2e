"""Values of the right type can still be ones that no project holds. Each raises `ValueError`."""

from django.db.models import Q

from annotations.models import Judgment
from formats import limits
from projects.models import Project
from training.runs.versions import load_ranker, load_recipe, versions_of


def check_judgments(project: Project) -> None:
    judgments = Judgment.objects.filter(project=project)
    for kind, highest in ((Judgment.Kind.PREFERENCE, 1), (Judgment.Kind.GRADE, limits.GRADE)):
        if judgments.filter(Q(value__lt=0) | Q(value__gt=highest) | Q(value=None), kind=kind).exists():
            raise ValueError(f"a {kind.label} is not a number from 0 to {highest}")


def check_models(project: Project) -> None:
    for version in versions_of(project):
        try:
            load_ranker(version)
            load_recipe(version)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"the files of model {version.number} cannot be read") from error
