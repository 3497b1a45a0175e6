"""The study that is under way, as pages need to know it."""

from dataclasses import dataclass

from experiments.models import Arm, Experiment
from experiments.stats.assignment import assign
from tagging import clock
from tagging.common.reading_once import read_once
from tagging.models import Member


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


@read_once
def live_study() -> LiveStudy | None:
    now = clock.now()
    rows = Experiment.objects.raw(
        """SELECT study.*, arm.id AS arm_id, position, arm.name AS arm_name, ranker, weight, EXISTS (
               SELECT 1 FROM experiments_pause WHERE experiment_id = study.id AND ended_at IS NULL
           ) AS paused
           FROM experiments_experiment AS study JOIN experiments_arm AS arm ON arm.experiment_id = study.id
           WHERE design = 'browsing' AND launched_at IS NOT NULL AND starts_at <= %s AND ends_at > %s
             AND stopped_at IS NULL AND finished_at IS NULL
           ORDER BY position""",
        [now, now],
    )
    if not rows:
        return None
    experiment = rows[0]
    arms = [
        Arm(
            pk=row["arm_id"],
            experiment=experiment,
            position=row["position"],
            name=row["arm_name"],
            ranker=row["ranker"],
            weight=row["weight"],
        )
        for row in map(vars, rows)
    ]
    return LiveStudy(experiment, arms, bool(vars(experiment)["paused"]))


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
