"""For pages about any ranking, which know nothing of models."""

from django import template

from annotations.models import Ranking
from training.models import ModelVersion
from training.runs.versions import promoted_model, versions_of

register = template.Library()
register.filter(promoted_model)


@register.filter
def model_of(ranking: Ranking | None) -> ModelVersion | None:
    return versions_of(ranking.project).filter(ranking=ranking).first() if ranking else None
