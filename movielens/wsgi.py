import gc
import logging
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from movielens.logs import hide_keys

logging.getLogger("gunicorn.error").addFilter(hide_keys)
application = get_wsgi_application()

# With --preload, the forked workers share what is imported here. Frozen objects are never touched by the
# garbage collector, so their pages stay shared.
import_module(settings.ROOT_URLCONF)
gc.freeze()
