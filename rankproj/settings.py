"""One settings file, driven by the environment. docs/deploying.md lists the variables."""

from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF
from django.conf import global_settings
from django.utils.functional import SimpleLazyObject

from rankproj.secret_key import stored_secret_key

env = environ.Env()
BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = Path(env.str("TIEBREAK_DATA_DIR", "") or "tiebreak-data").expanduser().resolve()

DEBUG = env.bool("TIEBREAK_DEBUG", False)
# Lazy, so that loading the settings to print a command's help leaves nothing on the disk.
SECRET_KEY = env.str("TIEBREAK_SECRET_KEY", "") or SimpleLazyObject(lambda: stored_secret_key(DATA_DIR))

PUBLIC_URL = env.str("TIEBREAK_PUBLIC_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("TIEBREAK_ALLOWED_HOSTS", default=[])]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
BEHIND_PROXY = PUBLIC_URL.startswith("https://")
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^readyz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "rankproj",
    "connectors",
    "training",
    "evaluation",
    "annotations",
    "projects",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.common.CommonMiddleware",
    "projects.web.token_calls.TokenCallMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "projects.web.repeated_forms.RepeatedFormMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "projects.web.refused_forms.RefusedFormMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
CSRF_FAILURE_VIEW = "projects.web.refused_forms.csrf_failure"
ROOT_URLCONF = "rankproj.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "projects.access.page_context",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "projects.templatetags.display",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
TIME_ZONE = env.str("TIEBREAK_TIME_ZONE", "UTC")
USE_I18N = False

if env.str("DATABASE_URL", ""):
    database = env.db("DATABASE_URL")
else:
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "tiebreak.sqlite3"}
if database["ENGINE"].endswith("sqlite3"):
    database["OPTIONS"] = {
        # A transaction that starts as a reader fails at once, without waiting, when it later needs to write.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # On a Mac, a plain fsync leaves a commit in the drive's cache.
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA cache_size=-32000"
        ),
    }
else:
    # Affects only what runs under `projects.db.prepared`.
    database.setdefault("OPTIONS", {}).setdefault("prepare_threshold", 2)
DATABASES = {"default": {**database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = DATA_DIR / "files"
STORAGES = {**global_settings.STORAGES, "default": {"BACKEND": "projects.storage.Storage"}}
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
STATIC_URL = "/static/"
# Serves straight from the packages, so that an install needs no collectstatic step.
WHITENOISE_USE_FINDERS = True

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
# One name from one address: neither a colleague's typos nor a stranger elsewhere can lock anyone else out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "rankproj.server.proxy.client_address"
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "projects/locked_out.html"
AXES_ENABLE_ADMIN = AXES_VERBOSE = False

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        # Candidates' images live wherever the team keeps them.
        "img-src": [SELF, "data:", "https:", "http:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "projects.web.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["projects.web.json.Renderer"],
    "DEFAULT_PARSER_CLASSES": ["projects.web.json.Parser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "projects.web.json.AlwaysJSON",
    "DEFAULT_PAGINATION_CLASS": "projects.web.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "projects.web.schema.Schema",
    "EXCEPTION_HANDLER": "projects.web.api_errors.handle_exception",
    "DEFAULT_METADATA_CLASS": None,
    "URL_FORMAT_OVERRIDE": None,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Tiebreak API",
    "DESCRIPTION": "Bring in candidates, collect judgments, train a ranker, and read how good it is.",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api/v1/(projects/{slug}/(?=.))?",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {"ChoiceEnum": "formats.choices.CHOICES"},
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

# The other servers that may be called, by name. connectors/servers.py reads each line.
SERVERS = {
    name.removeprefix("TIEBREAK_SERVER_").lower(): line
    for name, line in env.ENVIRON.items()
    if name.startswith("TIEBREAK_SERVER_") and line.strip()
}
# The names on the Hugging Face Hub, and the folders, that a project may choose its embedding model from.
EMBEDDING_MODELS = [name.strip() for name in env.list("TIEBREAK_EMBEDDING_MODELS", default=[])]

REDIS_URL = env.str("REDIS_URL", "")
CELERY_APP = "rankproj.celery.app"
# Loaded when the first job runs, so that commands which run none start quickly.
JOB_MODULES = [
    "annotations.queue.jobs",
    "annotations.importing.jobs",
    "annotations.review.disputes",
    "evaluation.jobs",
    "evaluation.duels.jobs",
    "evaluation.held_out.systems",
    "evaluation.held_out.trec",
    "training.retrieval.jobs",
    "training.runs.jobs",
    "training.runs.rescoring",
    "training.reports.learning_curve",
    "training.reports.versions",
    "training.planning.jobs",
    "training.clicks.jobs",
    "training.clicks.report",
    "connectors.engines.snapshots",
    "connectors.engines.model_jobs",
    "connectors.judges.jobs",
    "rankproj.archives.jobs",
    "rankproj.deleting.jobs",
    "rankproj.overview.progress",
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": env.str("TIEBREAK_LOG_LEVEL", "WARNING").upper()},
    "loggers": {"django": {"handlers": [], "level": "NOTSET"}},
}
