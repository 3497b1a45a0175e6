from typing import Any

from django.core.management.base import CommandParser

from movielens.host.keys import create_key, live_keys, revoke_key
from movielens.models import HostKey
from tagging.errors import RefusedError
from tagging.management.base import TableCommand
from tagging.transfer.importing.storing import DEFAULT_SOURCE


class Command(TableCommand):
    help = "Create, list or revoke the keys with which a host site calls /api/v1/host/."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("action", choices=["create", "list", "revoke"])
        parser.add_argument("name", nargs="?", default="", metavar="NAME", help="of the key")
        parser.add_argument(
            "--source",
            metavar="NAME",
            help="the --source under which the host's users were imported, if there are several",
        )

    def run(self, **options: Any) -> Any:
        action, name = options["action"], options["name"]
        if action == "create":
            key, secret = create_key(name=name, source=options["source"], actor=None)
            self.note("Copy the key now. It is stored only as a hash, so it can't be shown again.")
            return _described(key) | {"key": secret}
        if action == "revoke":
            if not (named := live_keys().filter(name=name).first()):
                raise RefusedError(f"There is no key “{name}”. `taglens host_key list` names them.")
            revoke_key(key=named, actor=None)
            self.note(f"Revoked the key “{name}”.")
        return [_described(key) for key in live_keys()]

    def show(self, result: Any) -> None:
        if "key" in result:
            self.stdout.write(result["key"])
        else:
            self.table(["Key", "Its users’ source", "Made (UTC)"], map(_row, result))


def _described(key: HostKey) -> dict[str, Any]:
    return {"name": key.name, "source": key.source, "created_at": key.created_at}


def _row(key: dict[str, Any]) -> list[str]:
    source = "the default" if key["source"] == DEFAULT_SOURCE else key["source"]
    return [key["name"], source, f"{key['created_at']:%Y-%m-%d %H:%M}"]
