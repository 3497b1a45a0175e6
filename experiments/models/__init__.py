from experiments.models.design import Arm, Consent, Decline, Exclusion, Experiment, Pause
from experiments.models.logs import CreditedThumb, Exposure
from experiments.models.panel import Judgement, Panel, Participant, PoolMovie, Task
from experiments.models.results import (
    DailyPrecision,
    FrozenExposures,
    FrozenThumb,
    StoredReport,
)

__all__ = [
    "Arm",
    "Consent",
    "CreditedThumb",
    "DailyPrecision",
    "Decline",
    "Exclusion",
    "Experiment",
    "Exposure",
    "FrozenExposures",
    "FrozenThumb",
    "Judgement",
    "Panel",
    "Participant",
    "Pause",
    "PoolMovie",
    "StoredReport",
    "Task",
]
