"""The browsing study that is under way, and who takes part in it."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, OuterRef

from experiments.models import Arm, Experiment, Pause
from experiments.stats.assignment import assign
from tagging import clock
from tagging.common.reading_once import read_once
from tagging.models import Member

# Every page runs this query, so it is built only once.
_LAUNCHED = (
    Experiment.objects.filter(design=Experiment.Design.BROWSING, stopped_at=None, finished_at=None)
    .filter(launched_at__isnull=False)
    .annotate(paused=Exists(Pause.objects.filter(experiment=OuterRef("pk"), ended_at=None)))
)


@dataclass(frozen=True)
class LiveStudy:
    experiment: Experiment
    paused: bool

    @cached_property
    def arms(self) -> list[Arm]:
        return list(self.experiment.arms.all())

    def arm_of(self, member_id: int, movie_id: int) -> Arm:
        index = assign(
            salt=self.experiment.salt,
            member_id=member_id,
            movie_id=movie_id,
            weights=[arm.weight for arm in self.arms],
            version=self.experiment.assignment_version,
        )
        return self.arms[index]


@read_once
def live_study() -> LiveStudy | None:
    """The browsing study that is under way, paused or not."""
    now = clock.now()
    live = [study for study in _LAUNCHED.all() if study.starts_at <= now < study.ends_at]
    return LiveStudy(live[0], live[0].paused) if live else None


def study_shown_to(viewer: Member) -> LiveStudy | None:
    """The study whose arms choose this member's tags now."""
    study = live_study() if takes_part(viewer) else None
    if not study or study.paused:
        return None
    return None if study.experiment.opt_in and not has_consented(study.experiment, viewer) else study


def opt_in_study() -> Experiment | None:
    """The study that is under way, paused or not, if members take part only once they consent."""
    study = live_study()
    return study.experiment if study and study.experiment.opt_in else None


def has_consented(experiment: Experiment, member: Member) -> bool:
    return experiment.consents.filter(member=member, withdrawn_at=None).exists()


def takes_part(member: Member) -> bool:
    return not member.opted_out and not (member.user and member.user.is_staff)
