"""Checking that a treatment was assigned at random.

If it was, no predictor tells who was treated. If one does, the arms differ in more than the
treatment, and the difference between them is not its effect.
"""

import math
from dataclasses import replace

import numpy as np

from gaintree.learn.settings import settings_for
from gaintree.learn.training import training_on
from gaintree.model.cautions import Caution
from gaintree.model.column import Column
from gaintree.model.dataset import Dataset

_MOST_ROWS, _LEAST_BITS = 10_000, 7.0
"""The best split must gain this many bits, beyond the cost of finding its column and its cut."""


def confounders(rows: Dataset) -> list[Caution]:
    """A caution for the column that predicts the treatment best, if it does so beyond chance."""
    schema = rows.schema
    if schema.companion_role != "treatment" or not schema.columns:
        return []
    if rows.n_rows > _MOST_ROWS:
        rows = rows.take(np.sort(np.random.default_rng(0).choice(rows.n_rows, _MOST_ROWS, False)))
    arms = replace(schema, target=Column("", "category", (0, 1)))
    rows = replace(
        rows, schema=arms, target=rows.extras["companion"].astype(np.int32), weights=None
    )
    with training_on(rows, settings_for("compact", "classification", {})) as training:
        observations = training.as_observations()
        bits = observations.root_search.net_bits / observations.design_effects
    is_clear = bits.max() > _LEAST_BITS + math.log2(len(bits))
    return [Caution("confounded", schema.columns[int(bits.argmax())].name)] * bool(is_clear)
