"""Where a result's figures put things."""

from itertools import product

import pytest
from matplotlib.figure import Figure

from experiments.presentation.figure import Style
from experiments.presentation.result_figures import result_figures
from experiments.results import daily
from tagging.models import Member
from tests.experiments.studies import launched, on_day, rate, report_of

pytestmark = pytest.mark.usefixtures("half_a_day_into_the_study")
STYLES = [Style(), Style(narrow=True)]


def laid_out(report, name, style):
    """The figure's axes, with lengths in points."""
    figure = next(each for each in result_figures(report) if each.name == name)
    canvas = Figure(figsize=figure.inches(style), dpi=72, layout="constrained")
    figure.draw(axes := canvas.add_subplot(), style)
    canvas.draw_without_rendering()
    return axes


def test_eight_arms_leave_a_plot_its_height(movie):
    study = launched(rankers=["all-implicit-explicit"] * 8)
    for _ in range(9):
        rate(Member.objects.create(), movie, noir=1, heist=-1)
    with on_day(1):
        daily.log_precision()
        report = report_of(study)
    for name, style in product(("density", "over_time"), STYLES):
        assert laid_out(report, name, style).get_window_extent().height > 170


@pytest.mark.parametrize("style", STYLES)
def test_no_interval_and_no_line_at_zero_crosses_a_label(style):
    report = report_of(launched(rankers=["num-item-apps", "all-implicit", "all-implicit-explicit"]))
    gaps = [(0.104, 0.386), (-0.3, -0.01), (-0.317, 0.16)]
    for contrast, (low, high) in zip(report["contrasts"], gaps, strict=True):
        contrast |= {"difference": (low + high) / 2, "low": low, "high": high}
    axes = laid_out(report, "differences", style)
    labels = [text.get_window_extent() for text in (*axes.texts, *axes.get_yticklabels())]
    lines = [line.get_window_extent().padded(1) for line in axes.lines]
    assert len(labels) == 6 < len(lines)
    assert not any(label.overlaps(line) for label, line in product(labels, lines))
