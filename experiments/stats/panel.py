"""The size of a panel, planned before any answer exists."""

from bisect import bisect_left
from math import comb, inf, sqrt

from experiments.stats.estimates import t_multiplier

# These are assumptions. Where the mean gain is 2.4 points, nineteen participants in twenty have a true gain
# of their own between -0.5 and 5.3 if they disagree mildly, and between -7 and 12 if strongly.
DISAGREEMENT, STRONG_DISAGREEMENT = 0.015, 0.05
# The variance of a coin toss is the most that an answer can have, so it errs towards too many people.
NOISE = 0.25
# Leniency cancels in a difference. The paper's members' precision and leniency leave 0.18, and "can't tell"
# for a tenth of the answers raises that to 0.2.
USUAL_NOISE = 0.2
LARGEST_PLAN = 1_000_000


def panel_power(
    *,
    gain: float,
    participants: int,
    movies: int,
    differing: float,
    arms: int,
    shown: float = 3,
    disagreement: float = DISAGREEMENT,
    noise: float = NOISE,
    alpha: float = 0.05,
) -> float:
    """The probability that the final test finds a true `gain` (0.024 for 2.4 points) between two arms.

    An arm shows `shown` tags a movie, and `differing` tags a movie are chosen by only one of the two.
    `disagreement` is the standard deviation, between participants, of their true difference.
    `noise` is half the chance that a participant answers two tags of one movie differently.
    """
    _check_gain(gain)
    se = _se(participants, movies, differing, shown, disagreement, noise)
    return _power(gain / se, participants, _level(arms, alpha))


def panel_gain(
    *,
    participants: int,
    movies: int,
    differing: float,
    arms: int,
    shown: float = 3,
    disagreement: float = DISAGREEMENT,
    noise: float = NOISE,
    power: float = 0.8,
    alpha: float = 0.05,
) -> float:
    """The smallest true gain that the final test finds with that power: `panel_power`, solved for it."""
    from scipy.optimize import brentq

    _check_power(power)
    se, level = _se(participants, movies, differing, shown, disagreement, noise), _level(arms, alpha)
    if _power(1 / se, participants, level) <= power:
        raise ValueError("This panel is too small to find any gain. Add participants or movies.")
    return float(brentq(lambda gain: _power(gain / se, participants, level) - power, 0, 1))


def panel_participants(
    *,
    gain: float,
    movies: int,
    differing: float,
    arms: int,
    shown: float = 3,
    disagreement: float = DISAGREEMENT,
    noise: float = NOISE,
    power: float = 0.8,
    alpha: float = 0.05,
) -> int:
    """The fewest finished participants who find `gain` with that power: `panel_power`, solved for them."""
    _check_gain(gain)
    _check_power(power)
    level = _level(arms, alpha)

    def power_of(participants: int) -> float:
        se = _se(participants, movies, differing, shown, disagreement, noise)
        return _power(gain / se, participants, level)

    fewest = bisect_left(range(LARGEST_PLAN + 1), power, lo=2, key=power_of)
    if fewest > LARGEST_PLAN:
        raise ValueError(f"So small a gain would take more than {LARGEST_PLAN:,} participants.")
    return fewest


def _se(
    participants: int, movies: int, differing: float, shown: float, disagreement: float, noise: float
) -> float:
    """sqrt((noise x D / (shown² x M) + disagreement²) / G). Tags that both arms chose cancel."""
    if not (2 <= participants <= LARGEST_PLAN and 1 <= movies < inf):
        raise ValueError(f"A panel needs 2 to {LARGEST_PLAN:,} participants, and a movie for each.")
    if not 0 < shown < inf:
        raise ValueError("Each arm must show some tags.")
    if not 0 < differing < inf:
        raise ValueError("The arms must differ in some tags. No panel tells apart arms that choose the same.")
    if not (0 <= disagreement < 1 and 0 < noise < 1):
        raise ValueError("Give shares below 1: a disagreement from 0 and a noise above 0.")
    return sqrt((noise * differing / (shown**2 * movies) + disagreement**2) / participants)


def _level(arms: int, alpha: float) -> float:
    """The level of Holm's first step, the strictest that a contrast can face."""
    if arms < 2 or not 0 < alpha < 1:
        raise ValueError("A plan needs two or more arms, and an alpha between 0 and 1.")
    return alpha / comb(arms, 2)


def _power(gain_in_ses: float, participants: int, level: float) -> float:
    """The noncentral t's upper tail: a difference in the wrong direction does not count."""
    from scipy.stats import nct

    return float(nct.sf(t_multiplier(participants, level), participants - 1, gain_in_ses))


def _check_gain(gain: float) -> None:
    if not 0 < gain < 1:
        raise ValueError("Give the gain as a share between 0 and 1: 0.024 is 2.4 points.")


def _check_power(power: float) -> None:
    if not 0.5 <= power < 1:
        raise ValueError("Give the power as a share, from 0.5 and below 1.")
