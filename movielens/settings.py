"""Every setting, driven by the environment. docs/configure.md lists the variables."""

from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from celery.schedules import crontab
from django.core.exceptions import ImproperlyConfigured

from movielens.environment import addresses, broker_url, database_config, limit, mail_config, whole_number
from movielens.home import last_address, open_home, secret_key
from movielens.logs import hide_keys

# Lets annotations such as ModelAdmin[Movie] be evaluated.
django_stubs_ext.monkeypatch()

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent
TAGLENS_HOME = open_home()

DEBUG = env.bool("TAGLENS_DEBUG", default=False)
SECRET_KEY = env.str("TAGLENS_SECRET_KEY", default="") or secret_key(TAGLENS_HOME)
TAGLENS_URL = env.str("TAGLENS_URL", default=last_address(TAGLENS_HOME) or "http://127.0.0.1:8000").rstrip(
    "/"
)
_address = urlsplit(TAGLENS_URL)
if _address.scheme not in ("http", "https") or not _address.hostname or _address.path:
    raise ImproperlyConfigured(f"Write TAGLENS_URL as https://tags.example.org, not {TAGLENS_URL}.")
ALLOWED_HOSTS = [_address.hostname, "127.0.0.1", "localhost", "[::1]"]
ALLOWED_HOSTS += env.list("TAGLENS_ALLOWED_HOSTS", default=[])
CSRF_TRUSTED_ORIGINS = [TAGLENS_URL]

# The number of proxies in front of the site. Only their part of X-Forwarded-For is trusted.
ALLAUTH_TRUSTED_PROXY_COUNT = whole_number("TAGLENS_PROXIES", 0)
if ALLAUTH_TRUSTED_PROXY_COUNT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
if _address.scheme == "https":
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3_600
    # Browsers then refuse plain HTTP on every subdomain too, so it is opt-in.
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = env.bool("TAGLENS_HSTS_PRELOAD", default=False)
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]  # they recommend both
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]

INSTALLED_APPS = [
    "movielens",
    "experiments",
    "tagging",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "rest_framework",
    "rest_framework.authtoken",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "movielens.common.limits.refuse_large_bodies",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "movielens.common.public_pages.close_public_pages",
    "movielens.common.refusals.warn_of_dropped_forms",
    "allauth.account.middleware.AccountMiddleware",
    "movielens.accounts.limits.LimitAccountForms",
]
TAGLENS_PUBLIC_PAGES = env.bool("TAGLENS_PUBLIC_PAGES", default=True)
ROOT_URLCONF = "movielens.urls"
WSGI_APPLICATION = "movielens.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package.
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "movielens.common.context.site",
            ],
            "builtins": ["movielens.common.context"],
            "libraries": {"chips": "movielens.pages.chips", "covers": "movielens.pages.covers"},
        },
    }
]

# How long a write waits for a lock. In a crowd on SQLite, waits of several seconds are normal.
TAGLENS_LOCK_SECONDS = 20
if env.str("DATABASE_URL", default=""):
    DATABASES = {"default": database_config(env.str("DATABASE_URL"))}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": TAGLENS_HOME / "db.sqlite3"}}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # Concurrent writers fail with "database is locked" unless all three are set.
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": TAGLENS_LOCK_SECONDS,
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
if env.bool("TAGLENS_PGBOUNCER", default=False):
    # A server-side cursor outlives its transaction, but the next transaction may get another connection.
    DATABASES["default"]["DISABLE_SERVER_SIDE_CURSORS"] = True
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# In the database, so that all processes share it.
CACHES = {"default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "taglens_cache"}}

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "movielens.accounts.adapter.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email", "password1*", "password2*"]
ACCOUNT_FORMS = {
    "signup": "movielens.accounts.forms.SignupForm",
    "add_email": "movielens.accounts.forms.AddEmailForm",
    "reset_password": "movielens.accounts.forms.ResetPasswordForm",
    "reset_password_from_key": "movielens.accounts.forms.ResetPasswordKeyForm",
}
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "movielens.accounts.services.ResetTokens"
ACCOUNT_EMAIL_VERIFICATION = "optional"
ACCOUNT_CHANGE_EMAIL = True
# Otherwise a sign-up loses its address if another account has typed the same one, even without confirming it.
ACCOUNT_PREVENT_ENUMERATION = "strict"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_RATE_LIMITS = False  # movielens.accounts.limits takes their place, and says why

DATA_UPLOAD_MAX_MEMORY_SIZE = 1_000_000
TAGLENS_MAX_SCORES_BYTES = 20_000_000
TAGLENS_LIMITS = {
    # A class of sixty shares one address, and each of them may need a few tries.
    "joins": limit("TAGLENS_PANEL_JOINS", 300, "panel joins", "in ten minutes", "network address"),
    "sign-ups": limit("TAGLENS_SIGN_UPS", 300, "sign-ups", "in ten minutes", "network address"),
    "sign-ins": limit("TAGLENS_SIGN_INS", 300, "sign-ins", "a minute", "network address"),
    "failures at an address": limit(
        "TAGLENS_FAILURES_PER_ADDRESS", 100, "failed sign-ins", "in ten minutes", "network address", least=1
    ),
    "failures of an account": limit(
        "TAGLENS_FAILURES_PER_ACCOUNT", 5, "failed sign-ins", "in five minutes", "account", least=1
    ),
    "password resets": limit(
        "TAGLENS_PASSWORD_RESETS", 200, "password reset forms", "in ten minutes", "network address"
    ),
    "account emails": limit("TAGLENS_RESET_EMAILS", 5, "account emails", "a minute", "email address"),
    "confirmations": limit(
        "TAGLENS_CONFIRMATION_EMAILS", 1, "confirmation emails", "in three minutes", "member’s address"
    ),
    "account changes": limit(
        "TAGLENS_ACCOUNT_CHANGES", 25, "password or email changes", "in five minutes", "member"
    ),
    "password checks": limit(
        "TAGLENS_DELETIONS_PER_HOUR", 10, "account deletion attempts", "an hour", "member"
    ),
    # The paper's busiest raters gave a little over 1,000 thumbs in three months.
    "thumbs": limit("TAGLENS_THUMBS_PER_HOUR", 3_000, "thumbs", "an hour", "member"),
    "tags": limit("TAGLENS_TAGS_PER_HOUR", 3_000, "tags", "an hour", "member"),
    "reports": limit("TAGLENS_REPORTS_PER_HOUR", 200, "reports", "an hour", "member"),
    "consents": limit("TAGLENS_CONSENTS_PER_HOUR", 5, "consents", "an hour", "member"),
    "counted searches": limit(
        "TAGLENS_SEARCHES_PER_HOUR", 300, "counted tag searches", "an hour", "member or visitor"
    ),
    "API requests": limit(
        "TAGLENS_API_REQUESTS_PER_HOUR", 20_000, "API requests", "an hour", "member or visitor"
    ),
    "host requests": limit("TAGLENS_HOST_REQUESTS_PER_MINUTE", 12_000, "host requests", "a minute", "key"),
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "movielens.api.guards.StrictTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_THROTTLE_CLASSES": ["movielens.api.guards.HourlyThrottle"],
    "DEFAULT_SCHEMA_CLASS": "movielens.api.errors.SchemaWithErrors",
    "EXCEPTION_HANDLER": "movielens.api.errors.answer_error",
    "NUM_PROXIES": ALLAUTH_TRUSTED_PROXY_COUNT,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "TagLens API",
    "DESCRIPTION": "Send `Authorization: Token KEY`, with a key made on your own page, or use your session. "
    "The routes under `host/` take only `Authorization: Bearer KEY`, with a host site's key.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {"ThumbEnum": ["up", "down"]},
    "APPEND_COMPONENTS": {
        "securitySchemes": {
            "tokenAuth": {
                "type": "apiKey",
                "in": "header",
                "name": "Authorization",
                "description": "Paste `Token <key>`: the word Token, a space, and a key from /me/settings/.",
            }
        }
    },
}

if env.str("EMAIL_URL", default=""):
    vars().update(mail_config(env.str("EMAIL_URL")))
else:
    EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    EMAIL_FILE_PATH = TAGLENS_HOME / "mail"
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = env.str("TAGLENS_FROM_EMAIL", default="TagLens <taglens@localhost>")
TAGLENS_ADMINS = addresses("TAGLENS_ADMINS")

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "UTC"
USE_I18N = False

# The worker and beat replace the root handler with their own, so they are given the same format.
CELERY_WORKER_LOG_FORMAT = CELERY_WORKER_TASK_LOG_FORMAT = (
    "%(asctime)s UTC %(levelname)s %(name)s: %(message)s"
)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": CELERY_WORKER_LOG_FORMAT}},
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "timed", "filters": [hide_keys]},
        "mail_admins": {"class": "movielens.ops.monitoring.error_mail.ErrorMailHandler", "level": "ERROR"},
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        # Django's default handlers would repeat each line under DEBUG.
        "django": {"handlers": [], "level": "INFO"},
        "django.request": {"handlers": ["mail_admins"], "level": "ERROR"},
        "movielens.api.errors": {"handlers": ["mail_admins"]},
        "celery.app.trace": {"handlers": ["mail_admins"]},
    },
}

TAGLENS_DOWNLOAD_URL = env.str(
    "TAGLENS_DOWNLOAD_URL", default="https://files.grouplens.org/datasets/movielens"
)
TAGLENS_WIKIDATA_URL = env.str("TAGLENS_WIKIDATA_URL", default="https://query.wikidata.org/sparql")
TAGLENS_WIKIPEDIA_URL = env.str("TAGLENS_WIKIPEDIA_URL", default="https://en.wikipedia.org/w/api.php")
TAGLENS_TMDB_URL = env.str("TAGLENS_TMDB_URL", default="https://api.themoviedb.org/3")
TAGLENS_TMDB_TOKEN = env.str("TAGLENS_TMDB_TOKEN", default="")
TAGLENS_CONTACT = env.str("TAGLENS_CONTACT", default="")
TAGLENS_NIGHTLY_HOUR = whole_number("TAGLENS_NIGHTLY_HOUR", 3, most=23)
TAGLENS_BACKUPS = TAGLENS_HOME / Path(env.str("TAGLENS_BACKUPS", default="") or "backups").expanduser()
TAGLENS_BACKUPS_KEPT = whole_number("TAGLENS_BACKUPS_KEPT", 7)
TAGLENS_JOB_SECONDS = whole_number("TAGLENS_JOB_SECONDS", 120, least=1)
CELERY_BROKER_URL = broker_url(env.str("CELERY_BROKER_URL", default="") or "filesystem://localhost")
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, str | int]
if CELERY_BROKER_URL.startswith("filesystem"):
    CELERY_BROKER_TRANSPORT = "movielens.ops.file_queue:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(TAGLENS_HOME / "queue")}
else:
    # A page that sends a task must not hang on a broker that is down.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5}
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
# Python keeps the memory that a large job took, so such a process is replaced once its task has ended.
CELERY_WORKER_MAX_MEMORY_PER_CHILD = 128_000  # kB
# A job whose message has expired is sent again by catch_up.
CELERY_TASK_ANNOTATIONS = {"*": {"expires": 3_600}}
CELERY_BEAT_SCHEDULER = "movielens.ops.beat:Scheduler"
_tick = {"schedule": TAGLENS_JOB_SECONDS, "options": {"expires": max(TAGLENS_JOB_SECONDS, 60)}}
# catch_up starts every job that is due, the nightly ones included.
CELERY_BEAT_SCHEDULE = {
    "nightly": {"task": "movielens.tasks.catch_up", "schedule": crontab(hour=TAGLENS_NIGHTLY_HOUR, minute=0)},
    "refresh-features": {"task": "tagging.tasks.refresh_features", **_tick},
    "refresh-growth": {"task": "movielens.tasks.refresh_growth", **_tick},
    "catch-up": {"task": "movielens.tasks.catch_up", **_tick},
    "mail-problems": {"task": "movielens.tasks.mail_problems", **_tick},
}
