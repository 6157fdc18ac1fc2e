import gc
import os
import sys
from importlib import import_module

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

# Imported where they are used, so that commands start quickly. Loaded beside requests, they would slow those.
SLOW_TO_LOAD = ["scipy.special", "scipy.sparse.csgraph", "projects.web.drawing"]

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rankproj.settings")
application = get_wsgi_application()
# Loads every view now, so that the first visitor doesn't wait for it.
reverse("health")
for name in SLOW_TO_LOAD:
    import_module(name)

# What is loaded by now stays for good, so the collector need not walk it during requests.
gc.freeze()
# A judgment gives up the interpreter at each statement. Beside an export, it would wait 5 ms each time.
sys.setswitchinterval(0.0002)
