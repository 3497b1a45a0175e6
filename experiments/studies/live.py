"""The browsing study that is under way, and who takes part in it."""

from dataclasses import dataclass
from functools import cached_property

from experiments.models import Arm, Experiment
from experiments.stats.assignment import assign
from tagging import clock
from tagging.common.reading_once import read_once
from tagging.models import Member

# Every page runs these, and the ORM takes several times longer to build them than the database to run them.
_LAUNCHED = """
    SELECT *, EXISTS (
        SELECT 1 FROM experiments_pause WHERE experiment_id = study.id AND ended_at IS NULL
    ) AS paused
    FROM experiments_experiment AS study
    WHERE design = %s AND launched_at IS NOT NULL AND stopped_at IS NULL AND finished_at IS NULL"""
_ARMS = "SELECT * FROM experiments_arm WHERE experiment_id = %s ORDER BY position"


@dataclass(frozen=True)
class LiveStudy:
    experiment: Experiment
    paused: bool

    @cached_property
    def arms(self) -> list[Arm]:
        return list(Arm.objects.raw(_ARMS, [self.experiment.pk]))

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
    now, launched = clock.now(), Experiment.objects.raw(_LAUNCHED, [Experiment.Design.BROWSING])
    for study in launched:
        if study.starts_at <= now < study.ends_at:
            return LiveStudy(study, bool(study.paused))  # type: ignore[attr-defined]
    return None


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
