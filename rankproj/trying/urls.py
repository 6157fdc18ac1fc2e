from django.urls import path

from rankproj.trying.views import TrialView, try_page

pages = [path("evaluation/try/", try_page, name="try-query")]
api = [path("evaluation/try/", TrialView.as_view(), name="api-try-query")]
