"""The chi-squared test of independence, and its form for the best of many cuts."""

import math

import numpy as np


def chi_squared_tail(statistic: float, freedom: int) -> float:
    """The chance of a statistic at least this large.

    With whole degrees of freedom the tail is a finite sum of Poisson-like terms, all positive,
    so it stays accurate however small it is.
    """
    if freedom == 0 or statistic <= 0:
        return 1.0
    half, is_odd = statistic / 2, freedom % 2
    powers = np.arange(freedom // 2) + is_odd / 2
    nearest = min(half, freedom / 2)  # terms fall away on both sides of it
    powers = powers[np.abs(powers - nearest) < 40 * math.sqrt(nearest) + 40].tolist()
    terms = (math.exp(k * math.log(half) - half - math.lgamma(k + 1)) for k in powers)
    return min(1.0, math.fsum(terms) + is_odd * math.erfc(math.sqrt(half)))


def best_cut_tail(statistic: float, freedom: int, n_cuts: int) -> float:
    """The chance that the best of so many evenly spaced cuts has a statistic at least this large.

    Neighbouring cuts give nearly the same statistic, so they are far fewer tests than `n_cuts`.
    Against the logit of the share of rows below the cut, the statistic is a stationary process.
    This counts its rises above the level seen (Miller and Siegmund, 1982), less those that would
    fall between two cuts.
    """
    alone = chi_squared_tail(statistic, freedom)
    if alone == 1:
        return alone
    level, half = max(statistic, freedom), freedom / 2  # below its mean, rises are no rarer
    rate = math.exp(half * math.log(level / 2) - level / 2 - math.lgamma(half))
    places = np.geomspace(1, (n_cuts + 1) / 2, 12)  # from one end to the middle
    spans = np.diff(np.log(places / (n_cuts + 1 - places)))
    rises = sum(
        2 * rate * span * _share_seen(math.sqrt(level * span / n_steps))
        for span, n_steps in zip(spans.tolist(), np.diff(places).tolist(), strict=True)
        if n_steps
    )
    return float(alone - (1 - alone) * math.expm1(-rises))


def _share_seen(step: float) -> float:
    """Siegmund's correction for a process that is looked at only in steps."""
    half = step / 2
    below, density = (1 + math.erf(half / 2**0.5)) / 2, math.exp(-(half**2) / 2) / math.tau**0.5
    return (below - 0.5) / half / (half * below + density)
