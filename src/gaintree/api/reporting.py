"""The one-file report."""

from pathlib import Path
from typing import Any, Unpack

from gaintree.api.options import prepare
from gaintree.errors import GaintreeError, notices_once, notify
from gaintree.evaluation.crossval import cross_validate_dataset
from gaintree.files import FilePath, check_suffix, output_file, write_file
from gaintree.language import _, speaking
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.settings import Settings
from gaintree.model.cautions import notify_cautions
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.learners import Algorithm
from gaintree.options.calls import InMemoryOptions
from gaintree.options.checks import language, one_or_several, whole_number
from gaintree.options.reading import PerRow
from gaintree.reporting.page import render_page
from gaintree.table import refuse_inputs

MAX_LEAVES = 25_000


def report(
    data: Any,
    target: PerRow | None = None,
    path: FilePath = "report.html",
    *,
    algorithm: Algorithm = "compact",
    folds: int = 10,
    lang: str | None = None,
    **options: Unpack[InMemoryOptions],
) -> Path:
    """Fit and cross-validate a model, and write one offline HTML page to explore and try it.

    The page contains the model and summary statistics, but no training rows.

    Parameters
    ----------
    data, target, algorithm
        As for `gaintree.fit`.
    path : str or Path
        The file to write. It must not be the input, and is written completely or not at all.
    folds : int
        The number of cross-validation folds. With fewer rows than that, each row is a fold.
    lang : {"en", "zh"}, optional
        The language. By default, the one chosen by `set_language`.
    **options
        Any option of `gaintree.fit`, except those for large tables.

    Returns
    -------
    Path
        The file written.

    Examples
    --------
    >>> report("example:penguins", "species", "penguins.html").name  # doctest: +SKIP
    'penguins.html'
    """
    lang, file = language("lang", lang), _output_file(path, data)
    refuse_inputs(file, [options.get("validation")])
    check_suffix(file, [".html"])
    whole_number(2)("folds", folds)
    with speaking(lang), notices_once():
        dataset, reading, settings = prepare(data, target, algorithm, options)
        fitted = fit_dataset(dataset, settings)
        notify_cautions(fitted.cautions)
        if fitted.shape.n_leaves > MAX_LEAVES:
            raise GaintreeError(
                _(
                    "The tree has {count:,} leaves, but a report can show at most {limit:,}. Set "
                    "max_leaves (--max-leaves), or use the compact learner."
                ).format(count=fitted.shape.n_leaves, limit=MAX_LEAVES)
            )
        results = _validated(dataset, settings, fitted, folds, options.get("categorical"))
        page = render_page(dataset, settings, fitted, results, reading.identifiers, lang)
        write_file(file, page)
    return file


def _validated(
    dataset: Dataset, settings: Settings, fitted: Fitted, folds: int, categorical: Any
) -> dict[str, Any] | None:
    # As in `cross_validate`, naming a column does not tell a fold of categories that it lacks.
    named = one_or_several(categorical)
    try:
        n_folds = min(folds, dataset.n_rows)
        result = cross_validate_dataset(dataset, settings, n_folds, undeclared=named, model=fitted)
        return result.to_dict()
    except GaintreeError as error:  # the whole table was fitted, so it is a fold that is too small
        notify(
            _("The report has no scores, since cross-validation failed: {error}").format(
                error=error
            )
        )
        return None


def _output_file(path: FilePath, data: Any) -> Path:
    file = output_file(path)
    source = getattr(data, "name", data) if hasattr(data, "read") else data  # an open file
    if isinstance(source, str) or hasattr(type(source), "__fspath__"):
        refuse_inputs(file, [source])
    return file
