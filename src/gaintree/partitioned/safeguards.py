"""Cautions and training ranges, for a model that was grown on shards."""

from collections.abc import Sequence

import numpy as np

from gaintree.language import _
from gaintree.learn.checks.leakage import (
    class_sizes,
    leaks_in_sample,
    repeated_subjects,
    sampled_rows,
    sampling_rates,
)
from gaintree.learn.checks.leaking_pairs import leaking_pair, pair_candidates
from gaintree.learn.checks.safeguards import ranged_columns, with_safeguards
from gaintree.model.cautions import Caution
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.fitted import Fitted
from gaintree.partitioned.io.local_runner import Kept
from gaintree.partitioned.prepare.shards import Coding, Encoded

_PARTS_READ_AGAIN = 3


def _class_sizes_in(shard: Kept, n_classes: int) -> np.ndarray:
    return class_sizes(shard["target"], n_classes)


def _sample_of(shard: Kept, rates: np.ndarray) -> tuple[np.ndarray, ...]:
    rows, weights = sampled_rows(shard["target"], rates), shard["weights"]
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    return shard["codes"][:, rows], shard["target"][rows], weights


def _exact_sample_of(shard: Kept, coding: Coding, rates: np.ndarray) -> tuple[np.ndarray, ...]:
    rows, weights = sampled_rows(shard["target"], rates), shard["weights"]
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    return shard["target"][rows], weights, *coding.cells(shard, rows).columns


def _leaking_pair_in(encoded: Encoded, rates: np.ndarray, candidates: list[int]) -> list[Caution]:
    """Bins would blur a small difference of large values, so a few parts give their exact ones."""
    coding, step = encoded.coding, -(-len(encoded.shards) // _PARTS_READ_AGAIN)
    rates = np.minimum(rates * step, 1.0)
    parts = encoded.runner.map(
        _("Screening"), _exact_sample_of, encoded.shards[::step], coding, rates
    )
    target, weights, *columns = map(np.concatenate, zip(*parts, strict=True))
    sample = Dataset(coding.schema, Cells(len(target), columns), target, weights)
    return leaking_pair(sample, rates, candidates)


def with_cautions_on_shards(fitted: Fitted, encoded: Encoded) -> Fitted:
    """For single columns a bin's least value stands for the bin, so no part is read again."""
    schema, spans, run = fitted.schema, encoded.coding.spans, encoded.runner.map

    def leaks_among(suspects: Sequence[int]) -> list[Caution]:
        counts = run(_("Screening"), _class_sizes_in, encoded.shards, len(schema.classes))
        rates = sampling_rates(np.sum(list(counts), axis=0))
        parts = run(_("Screening"), _sample_of, encoded.shards, rates)
        codes, target, weights = (np.concatenate(each, -1) for each in zip(*parts, strict=True))
        columns = [
            own.astype(np.int32) - 1 if bins is None else bins[own, 0]
            for own, bins in zip(codes, spans, strict=True)
        ]
        sample = Dataset(schema, Cells(len(target), columns), target, weights)
        cautions = leaks_in_sample(sample, rates, suspects)
        if candidates := pair_candidates(schema, suspects):
            cautions += _leaking_pair_in(encoded, rates, candidates)
        return cautions + repeated_subjects(schema)

    is_float32 = encoded.coding.typing.is_float32
    values = {
        index: np.asarray(spans[index], np.float32 if is_float32[index] else np.float64).ravel()
        for index in ranged_columns(fitted)
    }
    return with_safeguards(fitted, leaks_among, values)
