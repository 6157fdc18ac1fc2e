"""For pages about any ranking, which know nothing of models."""

import json

from django import template

from annotations.models import Ranking
from projects.models import Project
from training.models import ModelVersion
from training.runs.promotion import promotion_state
from training.runs.versions import promoted_model, versions_of

register = template.Library()
register.filter(promoted_model)


@register.filter
def model_of(ranking: Ranking | None) -> ModelVersion | None:
    return versions_of(ranking.project).filter(ranking=ranking).first() if ranking else None


@register.filter
def expected_promotions(project: Project) -> str:
    """What a form sends with a promotion, so that an old page is refused."""
    return json.dumps(promotion_state(project))
