from django.urls import path

from connectors.engines import api as endpoints
from connectors.engines import pages as views

pages = [
    path("data/engines/", views.engines, name="engines"),
    path("data/engines/<slug:engine>/", views.engine_page, name="engine"),
    path("data/engines/<slug:engine>/delete/", views.delete, name="delete-engine"),
    path("models/<int:number>/engine/", views.model_in_engine, name="model-in-engine"),
    path("models/<int:number>/install/", views.install, name="install-model"),
]
api = [
    path("engines/", endpoints.EngineList.as_view(), name="api-engines"),
    path("engines/<slug:engine>/", endpoints.EngineDetail.as_view(), name="api-engine"),
    path("engines/<slug:engine>/try/", endpoints.EngineTrial.as_view(), name="api-engine-trial"),
    path("engines/<slug:engine>/snapshots/", endpoints.SnapshotList.as_view(), name="api-snapshots"),
    path("models/<int:number>/install/", endpoints.ModelInstallation.as_view(), name="api-install-model"),
    path("models/<int:number>/verify/", endpoints.ModelVerification.as_view(), name="api-verify-model"),
]
