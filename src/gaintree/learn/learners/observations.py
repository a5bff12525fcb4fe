"""The rows as the learners that size themselves see them: one row for each separate observation."""

from gaintree.learn.rows.screening import near_identifiers
from gaintree.learn.training import MIN_ROWS_TO_VALIDATE, Training
from gaintree.model.formatting import show
from gaintree.model.notes import Note

TOO_FEW_ROWS = Note("too_few_rows", {"count": str(MIN_ROWS_TO_VALIDATE)})


def observations_of(training: Training) -> Training:
    """With copies of a row merged, and without the columns that would only recognise a row."""
    rows, columns = training.independent(), training.schema.columns
    forced = rows.schema.index_of.get(training.settings.options["first_split"] or "")
    ignored = near_identifiers(rows.schema, rows.n_observations, rows.excerpt) - {forced}
    if not ignored:
        return rows
    names = ", ".join(show(columns[index].name) for index in sorted(ignored))
    training.notes.append(Note("rare_values", {"names": names}))
    return rows.altered(ignored=ignored)


def min_leaf_weight(training: Training, rows: Training) -> float:
    """`min_samples_leaf` in the weights of `rows`, which are some or all of `training`'s, rescaled.

    It is 0 if any single row may make a leaf.
    """
    if (least := training.settings.options["min_samples_leaf"]) <= 1:
        return 0.0
    return float(least * rows.root.weight[0] / training.root.weight[0])
