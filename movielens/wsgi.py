import gc
import logging
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from movielens.logs import hide_keys

# A request that waits for a lock holds one of a few threads, so it gives up sooner than a job.
os.environ.setdefault("TAGLENS_LOCK_SECONDS", "10")
logging.getLogger("gunicorn.error").addFilter(hide_keys)
application = get_wsgi_application()

# With --preload, the forked workers share what is imported here. Frozen objects are never touched by the
# garbage collector, so their pages stay shared.
import_module(settings.ROOT_URLCONF)
gc.freeze()
