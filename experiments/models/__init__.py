from experiments.models.design import Arm, Exclusion, Experiment, Pause
from experiments.models.logs import Exposure, Outcome
from experiments.models.results import (
    DailyPrecision,
    ExposureTally,
    FrozenExposures,
    FrozenReport,
    FrozenThumb,
)

__all__ = [
    "Arm",
    "DailyPrecision",
    "Exclusion",
    "Experiment",
    "Exposure",
    "ExposureTally",
    "FrozenExposures",
    "FrozenReport",
    "FrozenThumb",
    "Outcome",
    "Pause",
]
