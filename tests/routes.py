"""Every route of the site, for the tests and benchmarks that visit them all."""

from collections import namedtuple

from django.contrib.auth.models import User
from django.urls import get_resolver, reverse

from annotations.data.rankings import visible_rankings
from annotations.models import Candidate, Gold, Ruling
from connectors.models import Judge
from evaluation.duels.starting import start_duel
from projects.members import invite
from projects.models import ApiToken
from training.models import Run

Route = namedtuple("Route", "name arguments methods")


def routes(patterns=None, arguments=()):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        names = (*arguments, *pattern.pattern.converters)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, names)
        elif view := getattr(pattern.callback, "cls", None):
            yield Route(
                pattern.name,
                names,
                [m for m in ("get", "post", "put", "patch", "delete") if hasattr(view, m)],
            )
        else:
            yield Route(pattern.name, names, ["get", "post"])


def addresses_in(project, admin, engineer):
    """A function from a route to its address in a trained project, with the ids of things that exist."""
    left, right = Candidate.objects.filter(query__split="test").order_by("query", "pk")[:2]
    verdict = {"project": project, "query": left.query, "left": left, "right": right, "value": 1}
    invite(project, by=admin)
    project.engines.create(name="shop", server="shop")
    run = Run.objects.earliest("pk")
    model = project.annotators.create(name="a model", is_model=True)
    ids = {
        "member": engineer.memberships.get().pk,
        "password-link": engineer.memberships.get().pk,
        "invitation": project.invitations.get().pk,
        "token": ApiToken.issue(User.objects.create_user("elsewhere"), "theirs")[0].pk,
        "model-judge": Judge.objects.create(project=project, annotator=model, task="pairs").pk,
        "annotator": project.annotators.first().pk,
        "duel": start_duel(project, *visible_rankings(project).reverse()[:2], draw_here=True)[0].pk,
        "import": project.imports.first().pk,
        "pair-set": run.pair_set_id,
        "run": run.pk,
        "job": run.job_id,
        "unarchiving": run.job_id,
        "ruling": Ruling.objects.create(**verdict).pk,
        "gold": Gold.objects.create(**verdict).pk,
        "field": project.fields.first().pk,
        "candidates": left.query_id,
        "candidate": left.pk,
        "query": left.query_id,
        "side-by-side": left.query_id,
    }

    def build(route, slug=project.slug):
        values = {"slug": slug, "number": 1, "left": left.pk, "right": right.pk, "secret": "unknown"}
        values |= {"format_name": "json", "name": "judgments", "engine": "shop"}
        if "pk" in route.arguments:
            values["pk"] = next(pk for word, pk in ids.items() if word in route.name)
        return reverse(route.name, kwargs={name: values[name] for name in route.arguments})

    return build
