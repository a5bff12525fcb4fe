"""Preparing the rows for the learners that choose their own size, `compact` and `rules`.

Those rely on cross-validation, which copies of a row would mislead. So they learn from one row for
each separate observation, and ignore the columns that are nearly identifiers.
"""

from gaintree.learn.rows.screening import near_identifiers
from gaintree.learn.training import MIN_ROWS_TO_VALIDATE, Training
from gaintree.model.formatting import show
from gaintree.model.notes import Note

TOO_FEW_ROWS = Note("too_few_rows", {"count": str(MIN_ROWS_TO_VALIDATE)})


def observations_of(training: Training) -> Training:
    """The rows with copies merged, and with near-identifier columns set to missing.

    A note names those columns. The column of `first_split` is always kept.
    """
    rows, columns = training.as_observations(), training.schema.columns
    forced = rows.schema.index_of.get(training.settings.options["first_split"] or "")
    ignored = near_identifiers(rows.schema, rows.n_observations, rows.excerpt) - {forced}
    if not ignored:
        return rows
    names = ", ".join(show(columns[index].name) for index in sorted(ignored))
    training.notes.append(Note("rare_values", {"names": names}))
    return rows.altered(ignored=ignored)


def min_leaf_weight(training: Training, rows: Training) -> float:
    """Convert `min_samples_leaf` from the weights of `training` to those of `rows`.

    `rows` are some or all of the same rows, rescaled. The result is 0 if any single row may make a
    leaf.
    """
    if (least := training.settings.options["min_samples_leaf"]) <= 1:
        return 0.0
    return float(least * rows.root.weight[0] / training.root.weight[0])
