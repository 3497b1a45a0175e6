import logging

from django.core.wsgi import get_wsgi_application

from movielens.common.logs import hide_keys

logging.getLogger("gunicorn.error").addFilter(hide_keys)
_site = get_wsgi_application()

from movielens.ops.watch.web import watched  # noqa: E402 (it needs Django to be set up)

application = watched(_site)
