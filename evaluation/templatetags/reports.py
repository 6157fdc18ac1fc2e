from typing import Any

from django import template
from django.template.defaulttags import querystring
from django.urls import reverse
from django.utils.html import format_html

from evaluation.ranking_links import link_name

register = template.Library()
register.filter(link_name)

OUTCOMES = {
    "better": ("good", "Better"),
    "worse": ("bad", "Worse"),
    "unclear": ("", "No clear difference"),
    "withheld": ("warn", "No verdict"),
}


@register.simple_tag(takes_context=True)
def report_tab(context: template.Context, url_name: str, title: str) -> str:
    """A tab that keeps the choice of rankings, k and source."""
    request = context["request"]
    kept = request.GET.copy()
    for name in set(kept) - {"ranking", "against", "k", "source"}:
        del kept[name]
    url = reverse(url_name, args=[request.project.slug])
    link = '<a href="{}" aria-current="page">{}</a>' if request.path == url else '<a href="{}">{}</a>'
    return format_html(link, f"{url}?{kept.urlencode()}" if kept else url, title)


@register.simple_tag(takes_context=True)
def sort_heading(context: template.Context, column: str, title: str, kind: str = "number") -> str:
    sort = context["filters"].get("sort")
    order, arrow = {column: ("ascending", " ↑"), f"-{column}": ("descending", " ↓")}.get(sort, ("none", ""))
    link = querystring(context, sort=f"-{column}" if sort == column else column, page=None)
    cell = '<th scope="col" class="{}" aria-sort="{}"><a href="{}" dir="auto">{}{}</a></th>'
    return format_html(cell, kind, order, link, title, arrow)


@register.filter
def outcome_badge(difference: Any) -> str:
    tone, words = OUTCOMES[difference["outcome"]]
    return format_html('<span class="badge {}" title="{}">{}</span>', tone, difference["verdict"], words)


@register.filter
def p_value(value: float | None) -> str:
    if value is None:
        return "–"
    return "< 0.001" if value < 0.001 else f"{value:.3f}"
