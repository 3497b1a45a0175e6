"""The study that is under way, as pages need to know it."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from experiments.models import Arm, Experiment, Pause
from experiments.stats.assignment import assign
from tagging import clock
from tagging.models import Member
from tagging.steady import once_while_steady


@dataclass(frozen=True)
class LiveStudy:
    experiment: Experiment
    arms: list[Arm]
    paused: bool

    def arm_of(self, member_id: int, movie_id: int) -> Arm:
        index = assign(
            salt=self.experiment.salt,
            member_id=member_id,
            movie_id=movie_id,
            weights=[arm.weight for arm in self.arms],
            version=self.experiment.assignment_version,
        )
        return self.arms[index]


@once_while_steady
def live_study() -> LiveStudy | None:
    now = clock.now()
    arms = list(
        Arm.objects.filter(
            experiment__launched_at__isnull=False,
            experiment__starts_at__lte=now,
            experiment__ends_at__gt=now,
            experiment__stopped_at=None,
        )
        .annotate(paused=Exists(Pause.objects.filter(experiment=OuterRef("experiment"), ended_at=None)))
        .select_related("experiment")
    )
    return LiveStudy(arms[0].experiment, list(arms), arms[0].paused) if arms else None


def takes_part(member: Member) -> bool:
    return not member.opted_out and not (member.user and member.user.is_staff)
