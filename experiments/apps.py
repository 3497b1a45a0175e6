from django.apps import AppConfig
from django.core import checks


class ExperimentsConfig(AppConfig):
    name = "experiments"

    def ready(self) -> None:
        from experiments.studies.checks import check_rankers

        checks.register(check_rankers, "rankers")
