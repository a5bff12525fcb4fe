"""Making a model: by fitting a learner, or from a tree that scikit-learn fitted."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Unpack

from gaintree.api.model import Model
from gaintree.api.option_help import documenting, fit_options
from gaintree.api.options import parts_if_large, prepare, split_options, with_validation
from gaintree.errors import import_extra, notices_once
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.settings import check_names, settle_target
from gaintree.model.cautions import notify_cautions
from gaintree.model.learners import Algorithm
from gaintree.options.calls import FitOptions
from gaintree.options.reading import TABLE_OPTIONS, FileOptions, PerRow
from gaintree.table import Reading, example_path


@documenting(fit_options())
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
        `encoding`, `separator`, `sheet`, `header` and others in docs/reference/input.md. For every learner:
        `max_depth`, `max_leaves`, `min_samples_leaf`, `positive`, `class_weight`, `costs`,
        `first_split`, `n_jobs`, `random_state`. Each learner's own are in docs/reference/learners.md. For
        large tables: `memory_limit` and `scheduler`, in docs/reference/large-tables.md.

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
            settle_target(algorithm, options, column_options)
            with large as source:
                fitted, reading = fit_source(source, target, algorithm, column_options, options)
        else:
            dataset, reading, settings = prepare(data, target, algorithm, options)
            fitted = fit_dataset(dataset, settings)
        notify_cautions(fitted.cautions)
        return Model(fitted, options.get("n_jobs")), reading


def from_sklearn(
    tree: Any,
    data: Any,
    target: PerRow | None = None,
    *,
    weights: PerRow | None = None,
    **options: Unpack[FileOptions],
) -> Model:
    """A fitted scikit-learn tree as a model with the same answers and probabilities on any row.

    Parameters
    ----------
    tree : DecisionTreeClassifier, DecisionTreeRegressor or ExtraTree
        Also one member of a forest, or a search or a one-step pipeline that holds a tree.
    data : any table
        Best the one that it was fitted on. It gives the columns' names and types; the answers
        and counts are the tree's own.
    target : str or array, optional
        A column's name, or one label per row. By default the one column that is not a feature.
    weights : str or array, optional
        The `sample_weight` that it was fitted with. It never changes an answer.
    **options
        For files, as in `fit`.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = [[1.0], [2.0], [4.0]], ["low", "low", "high"]
    >>> from_sklearn(DecisionTreeClassifier().fit(X, y), X, y).predict([[2.5], [3.5]]).tolist()
    ['low', 'high']
    """
    import_extra("sklearn", "sklearn", "from_sklearn")
    from gaintree.conversion.from_sklearn import converted

    with notices_once():
        fitted = converted(tree, data, target, weights, options)
        notify_cautions(fitted.cautions)
    return Model(fitted)


Example = Literal[
    "weather",
    "glasses",
    "churn",
    "penguins",
    "bank",
    "insurance",
    "relapse",
    "solder",
    "watermelon2",
    "watermelon2_train",
    "watermelon2_valid",
    "watermelon2a",
    "watermelon3",
    "watermelon3a",
    "lihang_loan",
    "lihang_regression",
]


def example(name: Example) -> Path:
    """The path of a table that ships with gaintree.

    They are weather, glasses, churn, penguins and bank; insurance (a rate), relapse (survival) and
    solder (uplift); from 周志华's book, watermelon2, watermelon2_train, watermelon2_valid,
    watermelon2a, watermelon3 and watermelon3a; and from 李航's, lihang_loan and lihang_regression.
    """
    return example_path(name)
