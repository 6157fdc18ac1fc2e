"""One pair or grade under review: its candidates, everyone's answers, and the admin's word on it."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotations.data.shown_content import current_contents, show
from annotations.desk.serializers import NamedPairSerializer
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Candidate, Gold, Judgment, Ruling
from annotations.queue.named_pairs import named_pairs
from annotations.queue.overlap import item_of
from annotations.review.comments import sides_as_shown
from annotations.review.disputes import current_tallies
from annotations.review.verdicts import Verdict, give_verdict, remove_verdict
from annotations.review.wording import VOTE_WORDS, answer_words
from projects.access import MemberRequest, project_page
from projects.errors import Refusal
from projects.models import Project, Role

KINDS: dict[str, type[Verdict]] = {"ruling": Ruling, "gold": Gold}
MOST_ANSWERS_SHOWN = 200


def _address(project: Project, left: int, right: int | None) -> str:
    return reverse("review-pair", args=[project.slug, left, *([right] if right else [])])


@project_page(Role.ADMIN)
def find_pair(request: MemberRequest, project: Project) -> HttpResponse:
    named = NamedPairSerializer(data={name: value for name, value in request.GET.items() if value})
    try:
        if not named.is_valid():
            raise Refusal("Give the id of a query, and the ids of one or two of its candidates.")
        _, left, right = named_pairs(project, [named.validated_data])[0]
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("gold", project.slug)
    return redirect(_address(project, left, right))


@project_page(Role.ADMIN)
def pair(request: MemberRequest, project: Project, left: int, right: int | None = None) -> HttpResponse:
    visible = Candidate.objects.published(project).filter(query__project=project).select_related("query")
    candidates = [get_object_or_404(visible, pk=left)]
    query = candidates[0].query
    if right is not None:
        candidates.append(get_object_or_404(visible.exclude(pk=left), pk=right, query=query))
    item = item_of(left, right)
    verdicts = {
        name: kind.objects.filter(left=item[0], right=item[1]).first() for name, kind in KINDS.items()
    }
    options = _options(project, grading=right is None)

    if request.method == "POST":
        return _decide(request, (query.pk, left, right), verdicts, options)

    def seen_from_here(value: float, first: int) -> float:
        return value if first == left else 1 - value

    shown = show(project, current_contents(project, candidates), html=True)
    context = {
        "query": query,
        "candidates": [(one.doc_id, seen["html"]) for one, seen in zip(candidates, shown, strict=True)],
        "options": [(f"{value:g}", value, words) for value, words in options.items()],
        "verdicts": {
            name: verdict and {"value": seen_from_here(verdict.value, verdict.left_id)}
            for name, verdict in verdicts.items()
        },
        "answers": _answers(project, query.pk, left, right),
    }
    return render(request, "annotations/review/pair.html", context)


def _options(project: Project, *, grading: bool) -> dict[float, str]:
    if grading:
        return {float(grade): str(grade) for grade in range(project.top_grade + 1)}
    five_steps = project.asking == Project.Asking.HOW_MUCH
    return {value: words for value, words in VOTE_WORDS.items() if five_steps or value in (0, 0.5, 1)}


def _decide(
    request: MemberRequest,
    about: tuple[int, int, int | None],
    verdicts: dict[str, Verdict | None],
    options: dict[float, str],
) -> HttpResponse:
    project, name, answer = request.project, request.POST.get("kind", ""), request.POST.get("answer", "")
    values = {f"{value:g}": value for value in options}
    if name not in KINDS or answer not in ("remove", *values):
        raise Refusal("Choose one of the answers.")
    if answer == "remove":
        if verdict := verdicts[name]:
            remove_verdict(verdict)
        messages.success(request, "The votes count again." if name == "ruling" else "It is no longer gold.")
        return redirect(request.path)
    give_verdict(project, KINDS[name], about, values[answer], request.user)
    if name == "gold":
        messages.success(request, "This is now gold, and will be mixed into everyone's work.")
        return redirect(request.path)
    if verdicts[name] is None and (following := current_tallies(project).disputed):
        messages.success(request, "Your ruling is saved. This is the most disputed of the rest.")
        return redirect(_address(project, following[0]["left"], following[0]["right"]))
    messages.success(request, "Your ruling is saved.")
    return redirect(request.path)


def _answers(project: Project, query: int, left: int, right: int | None) -> list[dict[str, Any]]:
    """Newest first, history included, and worded for the sides as this page has them."""
    labels = load_labels(load_index(project, query_pks=[query]), with_excluded=True)
    latest = set((labels.votes + labels.cannot_judge + labels.gold_answers).pk.tolist())
    judgments = Judgment.objects.published(project).filter(query=query).exclude(kind=Judgment.Kind.UNDO)
    if right is None:
        judgments = judgments.filter(left=left, right=None)
    else:
        judgments = judgments.filter(left__in=[left, right], right__in=[left, right])

    def words(judgment: Judgment) -> str:
        if judgment.value is None:
            return "Can’t judge"
        if judgment.neither and right:
            return "Neither is relevant"
        return answer_words(
            judgment.value if judgment.left_id == left else 1 - judgment.value, grading=not right
        )

    listed = list(judgments.select_related("annotator").order_by("-given_at", "-pk")[:MOST_ANSWERS_SHOWN])
    sides = sides_as_shown(project, [judgment for judgment in listed if judgment.comment])
    return [
        {
            "judgment": judgment,
            "words": words(judgment),
            "replaced": judgment.pk not in latest,
            "as_gold": judgment.reason == Judgment.Reason.GOLD,
            "sides": sides.get(judgment.pk),
            "swapped": judgment.left_id != left,
        }
        for judgment in listed
    ]
