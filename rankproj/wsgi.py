import os

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rankproj.settings")
application = get_wsgi_application()
# Loads every view now, so that the first visitor doesn't wait for it.
reverse("health")
