"""Charts as images. A chart's figures travel, signed, in its address, so no page waits for the drawing."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import cache_control

SALT = "chart"
MOST_POINTS = 120

Numbers = Iterable[float | None]


@dataclass(frozen=True)
class Series:
    """`low` and `high` bound an interval around each `y`. A muted series is a reference, drawn in grey."""

    name: str
    x: Iterable[Any]
    y: Numbers
    low: Numbers = ()
    high: Numbers = ()
    muted: bool = False


@dataclass(frozen=True)
class Chart:
    """line: y against x. columns: bars over the labels or numbers x. intervals: a row for each label x."""

    kind: Literal["line", "columns", "intervals"]
    description: str
    series: Sequence[Series]
    x_label: str = ""
    y_label: str = ""
    log_x: bool = False

    @property
    def figures(self) -> dict[str, Any]:
        series = [
            {"name": one.name, "muted": one.muted}
            | {part: _compact(getattr(one, part)) for part in ("x", "y", "low", "high")}
            for one in self.series
        ]
        labels = {"x_label": self.x_label, "y_label": self.y_label}
        return {"kind": self.kind, "series": series, "log_x": self.log_x, **labels}

    @property
    def url(self) -> str:
        return (
            f"{reverse('chart')}?figures={signing.Signer(salt=SALT).sign_object(self.figures, compress=True)}"
        )


def _compact(values: Iterable[Any]) -> list[Any]:
    """Few and short enough for an address: a long series is thinned evenly, and keeps both ends."""
    kept = list(values)
    if len(kept) > MOST_POINTS:
        kept = [kept[round(point * (len(kept) - 1) / (MOST_POINTS - 1))] for point in range(MOST_POINTS)]
    return [value[:40] if isinstance(value, str) else _short(value) for value in kept]


def _short(value: float | None) -> float | None:
    return float(f"{value:.5g}") if value is not None and math.isfinite(value) else None


@cache_control(private=True, max_age=30 * 24 * 3600)
def chart_image(request: HttpRequest) -> HttpResponse:
    from projects.web.drawing import draw  # Matplotlib takes longer to load than the rest of the site.

    try:
        figures = signing.Signer(salt=SALT).unsign_object(request.GET.get("figures", ""))
    except signing.BadSignature:
        raise Http404 from None
    image = draw(figures, dark="dark" in request.GET, narrow="narrow" in request.GET)
    response = HttpResponse(image, content_type="image/svg+xml")
    response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'"
    return response
