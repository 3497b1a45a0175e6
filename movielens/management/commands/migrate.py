from typing import Any

from django.core.management.commands import migrate

from tagging.management.base import check_database_version


class Command(migrate.Command):
    def get_check_kwargs(self, options: dict[str, Any]) -> Any:
        # This comes first, because Django's own checks end in a traceback on an old database.
        check_database_version(self)
        return super().get_check_kwargs(options)
