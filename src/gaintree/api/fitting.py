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
    """Learn a decision tree, or a rule list, from a table.

    Text, dates and missing values need no encoding or imputation.

    Parameters
    ----------
    data : path, DataFrame, array, list of rows or of dicts, or dict of columns
        The training table. It may also be a folder of Parquet files or a Dask DataFrame, which
        need not fit in memory.
    target : str or array, optional
        The column to predict, or one label per row. By default the last column.
    algorithm : {"compact", "id3", "c45", "cart", "rules"}
        The learner. "compact" gives a small, accurate tree without tuning. "id3", "c45" and
        "cart" are the textbook algorithms. "rules" gives an ordered list of if-then rules.
    **options
        Options for the learner, such as `max_leaves`; for the columns, such as `ignore`; and for
        reading a file, such as `encoding`. `help(gaintree.fit)` defines them all.

    Returns
    -------
    Model
        The fitted model. Print it to see the tree.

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
    """Convert a fitted scikit-learn tree to a model with the same predictions and probabilities.

    Parameters
    ----------
    tree : DecisionTreeClassifier, DecisionTreeRegressor or ExtraTree
        The fitted tree. It may be one member of a forest, or be inside a search or a one-step
        pipeline.
    data : table
        Preferably the table that the tree was fitted on. It supplies the columns' names and
        types; the predictions and counts come from the tree.
    target : str or array, optional
        A column's name, or one label per row. By default the one column that is not a feature.
    weights : str or array, optional
        The `sample_weight` that the tree was fitted with. It never changes a prediction.
    **options
        Options for reading a file, as for `gaintree.fit`.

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
    """Return the path of an example table that comes with gaintree.

    Parameters
    ----------
    name : str
        For classification: weather, glasses, churn, penguins or bank. For a rate: insurance. For
        survival: relapse. For uplift: solder. The 西瓜 tables of 周志华's book: watermelon2,
        watermelon2_train, watermelon2_valid, watermelon2a, watermelon3 and watermelon3a. From
        李航's book: lihang_loan and lihang_regression.
    """
    return example_path(name)
