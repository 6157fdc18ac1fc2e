from csp.constants import UNSAFE_INLINE
from csp.decorators import csp_update
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from annotations.data import urls as data
from annotations.desk import urls as desk
from annotations.importing import urls as importing
from annotations.review import urls as review
from connectors.engines import urls as engines
from connectors.judges import urls as judges
from evaluation.agreement import urls as agreement
from evaluation.duels import urls as duels
from evaluation.held_out import urls as held_out
from projects import urls as projects
from projects.jobs import urls as jobs
from projects.web.charts import chart_image
from rankproj.archives import urls as archives
from rankproj.deleting import urls as deleting
from rankproj.exports import urls as exports
from rankproj.overview import urls as overview
from rankproj.server import health
from rankproj.trying import urls as trying
from training.clicks import urls as clicks
from training.reports import urls as model_reports
from training.retrieval import urls as retrieval
from training.runs import urls as runs
from training.serving import urls as serving

# Routes are tried in turn, so those that are called most come first.
areas = [
    desk,
    serving,
    overview,
    projects,
    jobs,
    importing,
    retrieval,
    data,
    review,
    held_out,
    duels,
    agreement,
    judges,
    runs,
    clicks,
    engines,
    model_reports,
    trying,
    exports,
    archives,
    deleting,
]
# Swagger UI styles its own elements inline.
api_docs = csp_update({"style-src": ["'self'", UNSAFE_INLINE]})(
    SpectacularSwaggerSplitView.as_view(url_name="schema")
)

urlpatterns = [
    path("api/v1/projects/<slug:slug>/", include([endpoint for area in areas for endpoint in area.api])),
    *projects.site_pages,
    *archives.site_pages,
    path("p/<slug:slug>/", include([page for area in areas for page in area.pages])),
    path("api/v1/", include([*projects.site_api, *archives.site_api])),
    path("api/v1/schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs/", api_docs, name="api-docs"),
    path("chart.svg", chart_image, name="chart"),
    path("healthz", health.health, name="health"),
    path("readyz", health.readiness, name="readiness"),
]

handler400 = "projects.web.error_pages.bad_request"
handler403 = "projects.web.error_pages.forbidden"
handler404 = "projects.web.error_pages.not_found"
handler500 = "projects.web.error_pages.server_error"
