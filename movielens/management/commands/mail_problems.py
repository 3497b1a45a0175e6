from typing import Any

from movielens.ops.monitoring.alerts import mail_problems
from tagging.management.base import TableCommand


class Command(TableCommand):
    help = "List what is wrong with the site, and mail the admins what they have not been told today."
    needs_site = False  # it also reports a database that is down

    def run(self, **options: Any) -> Any:
        return [
            {"status": problem.status, "title": problem.title, "cause": problem.cause}
            for problem in mail_problems()
        ]

    def show(self, result: Any) -> None:
        for problem in result:
            self.stdout.write(f"{problem['title']}. {problem['cause']}")
        if not result:
            self.stdout.write("Nothing is wrong.")
