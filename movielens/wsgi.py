import logging

from django.core.wsgi import get_wsgi_application

from movielens.common.logs import hide_keys

logging.getLogger("gunicorn.error").addFilter(hide_keys)
application = get_wsgi_application()
