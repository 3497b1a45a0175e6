# Binds the other apps' shared tasks to this site's broker.
from movielens.celery import app as celery_app

__all__ = ["celery_app"]
