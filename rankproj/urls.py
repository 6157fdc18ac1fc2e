from csp.constants import UNSAFE_INLINE
from csp.decorators import csp_update
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from annotations.desk import urls as desk
from annotations.exporting import urls as exporting
from annotations.importing import urls as importing
from evaluation import urls as evaluation
from projects import urls as projects
from projects.charts import chart_image
from projects.jobs import urls as jobs
from rankproj import health
from rankproj.archives import urls as archives
from rankproj.exports import urls as exports
from rankproj.overview import urls as overview
from training import urls as training
from training.insight import urls as insight
from training.serving import urls as serving

areas = [
    overview,
    projects,
    jobs,
    desk,
    importing,
    exporting,
    evaluation,
    training,
    serving,
    insight,
    exports,
    archives,
]
# Swagger UI styles its own elements inline.
api_docs = csp_update({"style-src": ["'self'", UNSAFE_INLINE]})(
    SpectacularSwaggerSplitView.as_view(url_name="schema")
)

urlpatterns = [
    *projects.site_pages,
    *archives.site_pages,
    path("p/<slug:slug>/", include([page for area in areas for page in area.pages])),
    path("api/v1/", include([*projects.site_api, *archives.site_api])),
    path("api/v1/projects/<slug:slug>/", include([endpoint for area in areas for endpoint in area.api])),
    path("api/v1/schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs/", api_docs, name="api-docs"),
    path("chart.svg", chart_image, name="chart"),
    path("healthz", health.health, name="health"),
    path("readyz", health.readiness, name="readiness"),
]

handler400 = "projects.error_pages.bad_request"
handler403 = "projects.error_pages.forbidden"
handler404 = "projects.error_pages.not_found"
handler500 = "projects.error_pages.server_error"
