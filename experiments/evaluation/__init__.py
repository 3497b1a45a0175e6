"""An offline evaluation's JSON as a sentence, figures and tables, for both the command and the page."""

from experiments.evaluation.figures import evaluation_figures
from experiments.evaluation.tables import evaluation_tables, summary_table
from experiments.evaluation.words import answer, basis

__all__ = ["answer", "basis", "evaluation_figures", "evaluation_tables", "summary_table"]
