"""Fitting a model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Unpack

from gaintree.api.model import Model
from gaintree.api.options import parts_if_large, prepare, split_options, with_validation
from gaintree.errors import notices_once
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.settings import check_names, needs_classes
from gaintree.model.cautions import notify_cautions
from gaintree.model.learners import Algorithm
from gaintree.options.calls import FitOptions
from gaintree.options.reading import TABLE_OPTIONS, PerRow
from gaintree.table import Reading, example_path


def fit(
    data: Any,
    target: PerRow | None = None,
    algorithm: Algorithm = "compact",
    **options: Unpack[FitOptions],
) -> Model:
    """Learn a tree, or a rule list, from a table.

    Parameters
    ----------
    data : path, frame, array, list of rows or of dicts, or dict of columns
        Also a folder of Parquet files or a Dask DataFrame, which need not fit in memory.
    target : str or array, optional
        The column to predict, or one label per row. By default the last column.
    algorithm : {"compact", "id3", "c45", "cart", "rules"}
        The default gives a small, accurate tree without tuning.
    **options
        For columns: `ignore`, `categorical`, `numeric`, `bins`, `weights`, `task`. For files:
        `encoding`, `separator`, `sheet`, `header` and others in docs/input.md. For every learner:
        `max_depth`, `max_leaves`, `min_samples_leaf`, `positive`, `class_weight`, `costs`,
        `first_split`, `n_jobs`, `random_state`. Each learner's own are in docs/learners.md. For
        large tables: `memory_limit` and `scheduler`, in docs/large-tables.md.

    Examples
    --------
    >>> fit(example("weather"), "play", "c45").n_leaves
    5
    """
    return fit_and_describe(data, target, algorithm, options)[0]


def fit_and_describe(
    data: Any, target: Any, algorithm: str, options: Mapping[str, Any]
) -> tuple[Model, Reading]:
    """The model, and how the table was read."""
    options = with_validation(data, options)
    with notices_once():
        if large := parts_if_large(data, options, [target], options.get("n_jobs")):
            from gaintree.partitioned.fitting import check_learner, fit_source

            column_options, options = split_options(options)
            check_learner(check_names(algorithm, options, TABLE_OPTIONS))
            column_options["needs_classes"] = needs_classes(algorithm, options)
            with large as source:
                fitted, reading = fit_source(source, target, algorithm, column_options, options)
        else:
            dataset, reading, settings = prepare(data, target, algorithm, options)
            fitted = fit_dataset(dataset, settings)
        notify_cautions(fitted.cautions)
        return Model(fitted, options.get("n_jobs")), reading


Example = Literal[
    "weather",
    "glasses",
    "churn",
    "penguins",
    "watermelon2",
    "watermelon2_train",
    "watermelon2_valid",
    "watermelon2a",
    "watermelon3",
    "lihang_loan",
    "lihang_regression",
]


def example(name: Example) -> Path:
    """The path of a table that ships with gaintree.

    They are weather, glasses, churn and penguins; from 周志华's book, watermelon2,
    watermelon2_train, watermelon2_valid, watermelon2a and watermelon3; and from 李航's,
    lihang_loan and lihang_regression.
    """
    return example_path(name)
