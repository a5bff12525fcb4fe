import numpy as np

from gaintree.errors import held_notices
from gaintree.table import read_cells, read_dataset


def decoded(column, values):
    """Cells as Python values: None for missing, and "unseen" for a new category."""
    if column.has_categories:
        return [(*column.categories, "unseen", None)[code] for code in values]
    return [None if np.isnan(value) else float(value) for value in values]


def contents(dataset):
    """All that a learner sees, with the type of each category."""
    schema = dataset.schema
    pairs = zip(
        (*schema.columns, schema.target), (*dataset.cells.columns, dataset.target), strict=False
    )
    return {c.name: (c.kind, repr(c.categories), decoded(c, values)) for c, values in pairs}


def read(data, target=None, **options):
    """The dataset, and its notices as one text."""
    with held_notices() as notices:
        dataset, _ = read_dataset(data, target, **options)
    return dataset, "\n".join(notices)


def one_column(values, **options):
    """How a column called x is read: its Column, its cells and the notices."""
    dataset, notices = read({"x": values, "y": ["a"] * len(values)}, **options)
    column = dataset.schema.columns[0]
    return column, decoded(column, dataset.cells.columns[0]), notices


def score(data, schema, **options):
    with held_notices() as notices:
        cells = read_cells(data, schema, range(len(schema.columns)), **options)
    return [decoded(*pair) for pair in zip(schema.columns, cells.columns, strict=False)], notices
