from django.urls import path

from training.retrieval.api import Retrieve
from training.retrieval.pages import retrieve

pages = [path("data/retrieve/", retrieve, name="retrieve")]
api = [path("retrieve/", Retrieve.as_view(), name="api-retrieve")]
