from django.db import models

from annotations.models.content import Query
from annotations.models.rankings import Ranking
from annotations.models.visibility import UNCHECKED


class FailedSearch(models.Model):
    """A query for which a ranking's engine gave no whole answer. It counts neither for nor against it."""

    ranking = models.ForeignKey(Ranking, models.CASCADE, related_name="failed_searches")
    query = models.ForeignKey(Query, related_name="+", **UNCHECKED)
    reason = models.TextField()
