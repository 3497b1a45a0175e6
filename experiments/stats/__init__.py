"""The statistics of a study, on plain arrays. Importing this loads neither Django nor scipy."""

from experiments.stats.analysis import Analysis, Contrast, Design, Phase, Precision, analyse
from experiments.stats.assignment import ASSIGNMENT_VERSION, SampleRatio, assign, sample_ratio
from experiments.stats.breakdowns import Rates, busiest_share, by_group, first_per_tag, per_thousand_shown
from experiments.stats.counts import counts_claim, counts_effect
from experiments.stats.density import Bin, Interaction, by_density, density_bins, density_interaction
from experiments.stats.estimates import MIN_RATERS, Estimate
from experiments.stats.panel import DISAGREEMENT, panel_gain, panel_participants, panel_power
from experiments.stats.power import Need, Plan, Traffic, assumed_traffic, plan, recent_traffic
from experiments.stats.splits import Split, split_raters
from experiments.stats.thumbs import Thumbs
from experiments.stats.verdicts import Outcome, Verdict, verdict

__all__ = [
    "ASSIGNMENT_VERSION",
    "DISAGREEMENT",
    "MIN_RATERS",
    "Analysis",
    "Bin",
    "Contrast",
    "Design",
    "Estimate",
    "Interaction",
    "Need",
    "Outcome",
    "Phase",
    "Plan",
    "Precision",
    "Rates",
    "SampleRatio",
    "Split",
    "Thumbs",
    "Traffic",
    "Verdict",
    "analyse",
    "assign",
    "assumed_traffic",
    "busiest_share",
    "by_density",
    "by_group",
    "counts_claim",
    "counts_effect",
    "density_bins",
    "density_interaction",
    "first_per_tag",
    "panel_gain",
    "panel_participants",
    "panel_power",
    "per_thousand_shown",
    "plan",
    "recent_traffic",
    "sample_ratio",
    "split_raters",
    "verdict",
]
