"""The survival curves of a fitted tree's nodes."""

from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.fitted import Fitted
from gaintree.options.checks import invalid


def survival_at(fitted: Fitted, times: Any) -> np.ndarray:
    """Nodes by `times`: the probability that the event has not yet happened."""
    if (curves := fitted.curves) is None:
        raise GaintreeError(_("Only a model that was fitted with `event` has survival curves."))
    try:
        asked = np.array(list(times) if np.iterable(times) else [times], np.float64)
    except (TypeError, ValueError):
        asked = np.array([np.nan])
    if asked.ndim != 1 or not (asked >= 0).all():
        message = _("{name} must be a list of numbers, none negative; got {value!r}.")
        raise invalid(message, "times", times)
    return np.array([np.interp(asked, curves.times, each) for each in curves.survival])
