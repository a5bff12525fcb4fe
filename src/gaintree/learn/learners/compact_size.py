"""How large a model should be, given its loss on held-out rows at each price per leaf.

The usual rule, the smallest tree within a standard error of the best, prunes small tables too
hard and large ones hardly at all. Here size is charged by its logarithm: each doubling must buy a
set share of the loss, whatever the number of rows.
"""

import math

import numpy as np

from gaintree.learn.settings import Settings

ERROR_RATE_CHARGE = 0.017
"""The error rate that a tree must save to be e times as large: 1.2 points per doubling."""
RELATIVE_CHARGE = 0.025
"""The same for squared error, as a share of a lone leaf's."""
LOG_LOSS_CHARGE = 0.01
"""And for log loss."""

_LOWEST_PRICE = 0.125
_SMALL_ERROR_RATE = 0.05  # below it the charge eases, or a rare class would never be worth a leaf
_USUAL_PRICE = 1.0
_PULL_TO_USUAL = 0.3  # in standard errors


def thrift(settings: Settings) -> float:
    """A user who sets a limit has said what size is worth, so size is then nearly free."""
    return 1.0 if settings.options["max_leaves"] is None else 0.1


def prices_up_to(highest: float) -> np.ndarray:
    """Zero, then steps of a factor √2 until `highest` is passed."""
    n_steps = math.ceil(2 * math.log2(max(highest, 1.0) / _LOWEST_PRICE)) + 2
    return np.concatenate([[0.0], _LOWEST_PRICE * 2 ** (np.arange(n_steps) / 2)])


def _smoothed(losses: np.ndarray) -> np.ndarray:
    """Validation is noisy, so each price borrows from its neighbours."""
    padded = np.concatenate([losses[:1], losses, losses[-1:]])
    return (padded[:-2] + 2 * losses + padded[2:]) / 4


def _doubt(prices: np.ndarray, usual: float, standard_error: float) -> np.ndarray:
    """Where few rows leave the losses unsure, a price that usually serves well should win."""
    distance = np.log(np.maximum(prices, _LOWEST_PRICE * 0.7) / usual)
    return _PULL_TO_USUAL * standard_error * np.minimum(distance**2, 9)


def _last_least(scores: np.ndarray) -> int:
    return int((scores <= scores.min() + 1e-12).nonzero()[0][-1])


def best_by_error_rate(
    prices: np.ndarray, rates: np.ndarray, sizes: np.ndarray, n_rows: int, charge: float
) -> int:
    """The place of the best price."""
    rates = _smoothed(rates)
    least = min(rates.min() + 1 / n_rows, 0.5)
    charge *= min(1.0, math.sqrt(least / _SMALL_ERROR_RATE))
    doubt = _doubt(prices, _USUAL_PRICE, math.sqrt(least * (1 - least) / n_rows))
    return _last_least(rates + charge * np.log(sizes) + doubt)


def best_by_squares(
    prices: np.ndarray, losses: np.ndarray, sizes: np.ndarray, n_rows: int, charge: float
) -> int:
    """The same for squared error. The last price must leave a lone leaf."""
    shares = _smoothed(losses) / (losses[-1] or 1.0)
    least = max(shares.min(), 1e-9)
    charge *= min(1.0, math.sqrt(least / _SMALL_ERROR_RATE))
    doubt = _doubt(prices, max(2 * least, _LOWEST_PRICE), least / math.sqrt(n_rows))
    return _last_least(shares + charge * np.log(sizes) + doubt)


def best_by_log_loss(losses: np.ndarray, sizes: np.ndarray, charge: float) -> int:
    """The same for log loss, which is steady enough to need no usual price."""
    return _last_least(_smoothed(losses) / (losses[-1] or 1.0) + charge * np.log(sizes))
