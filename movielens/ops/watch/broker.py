import logging

from kombu.exceptions import OperationalError

from movielens.celery import app

logger = logging.getLogger(__name__)


def broker_answers() -> bool:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except OperationalError as error:
        logger.warning("The broker is down: %s", error)
        return False
    return True
