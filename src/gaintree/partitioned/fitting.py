"""Running a learner on a table that is read in parts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.learn.fitting import fit_dataset, fit_training
from gaintree.learn.rows.dependence import ROWS_SAMPLED, rows_per_observation
from gaintree.learn.settings import settings_for
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.learners import LEARNERS, Learner
from gaintree.partitioned.growth.context import training_on_shards
from gaintree.partitioned.growth.subtrees import gathered, is_small, rows_that_fit
from gaintree.partitioned.io.source import Source
from gaintree.partitioned.prepare.shards import encode
from gaintree.partitioned.prepare.type_inference import type_source
from gaintree.partitioned.safeguards import with_cautions_on_shards
from gaintree.table import Reading


def check_learner(learner: Learner) -> None:
    if learner.why_not_in_parts:
        able = ", ".join(name for name, other in LEARNERS.items() if not other.why_not_in_parts)
        raise GaintreeError(
            _(
                "{learner} cannot learn from a table that is read in parts (a folder, a Dask "
                "DataFrame, or a file too large for memory_limit): {why}, so it needs all the "
                "rows in memory at once. Use one of {others}, or pass a single smaller table."
            ).format(learner=learner.name, why=_(learner.why_not_in_parts), others=able)
        )


def fit_source(
    source: Source,
    target: Any,
    algorithm: str,
    column_options: Mapping[str, Any],
    learner_options: Mapping[str, Any],
) -> tuple[Fitted, Reading]:
    typing, notices = type_source(source, target, column_options)
    schema = typing.reading.schema
    settings = settings_for(algorithm, schema.task, learner_options)
    encoded = encode(source, typing, notices)
    if is_small(encoded, encoded.n_rows, settings.options["max_depth"] or 1 << 62):
        return fit_dataset(gathered(encoded), settings), encoded.reading
    if settings.options["ccp_alpha"] == "cv":
        raise GaintreeError(
            _(
                'ccp_alpha="cv" needs all the rows in memory, but they exceed memory_limit. Set '
                "ccp_alpha to a number, or use compact, which chooses the tree's size on held-out "
                "rows."
            )
        )
    training = training_on_shards(encoded, settings)
    fitted = fit_training(training)
    if encoded.coding.schema.extra("groups"):
        share = min(ROWS_SAMPLED / encoded.n_rows, 1.0)
        in_table = rows_per_observation(training.sample(share).dataset, share)
        fitted = replace(fitted, rows_per_observation=in_table)
    return with_cautions_on_shards(fitted, encoded), encoded.reading


def whole_dataset(source: Source, target: Any, column_options: Mapping[str, Any]) -> Dataset:
    """For cross-validation, which works in memory."""
    encoded = encode(source, *type_source(source, target, column_options))
    if encoded.n_rows > rows_that_fit(encoded):
        raise GaintreeError(
            _(
                "Cross-validation needs all {n_rows:,} rows in memory, but they exceed "
                "memory_limit. With this many rows, a single test set is as reliable: fit on some "
                "of the files, then evaluate the model (--model) on the others."
            ).format(n_rows=encoded.n_rows)
        )
    return gathered(encoded)
