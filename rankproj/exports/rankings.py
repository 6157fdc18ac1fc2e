"""A ranking as a TREC run, and a model as a file."""

from collections.abc import Iterator

from django.utils.text import slugify

from annotations.data.parts import index_parts
from annotations.data.rankings import load_scores, visible_rankings
from annotations.models import Ranking
from projects.errors import Refusal
from rankproj.exports.lines import run_lines
from rankproj.exports.orders import Order
from training.runs.versions import find_model
from training.serving.exports import export_model


def write_run(order: Order) -> Iterator[bytes]:
    ranking = _ranking(order)
    order.name_parts.append(slugify(ranking.name))
    for index in index_parts(order.project, order.split):
        yield run_lines(index, load_scores(ranking, index), "-".join(ranking.name.split()))


def write_model(order: Order) -> Iterator[bytes]:
    model = find_model(order.project, order.model)
    order.name_parts.append(str(model.number))
    yield export_model(model, order.format).content


def _ranking(order: Order) -> Ranking:
    if not order.ranking:
        model = find_model(order.project, order.model)
        if model.ranking is None:
            raise Refusal(f"{model.name} has no stored scores.", code="no_scores", status=409)
        return model.ranking
    if order.model is not None:
        raise Refusal("Name a model or a ranking, not both.")
    rankings = visible_rankings(order.project)
    if found := rankings.filter(name=order.ranking).first():
        return found
    known = ", ".join(rankings.values_list("name", flat=True)[:20]) or "none yet"
    raise Refusal(
        f"There is no ranking “{order.ranking}”. The rankings are: {known}.", code="not_found", status=404
    )
