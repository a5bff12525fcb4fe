"""Plots on matplotlib Axes. matplotlib is imported only when one of them is called."""

from typing import TYPE_CHECKING, Any, Unpack

from gaintree.api.model import AnyModel, model_from
from gaintree.api.option_help import documenting
from gaintree.errors import GaintreeError, import_extra, notices_once
from gaintree.evaluation.results import Evaluation
from gaintree.language import _
from gaintree.options.checks import refuse_unknown
from gaintree.options.description import described
from gaintree.options.exports import PictureOptions
from gaintree.options.reading import FileOptions, PerRow

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@documenting(described(PictureOptions))
def plot_tree(
    model: AnyModel, ax: "Axes | None" = None, **options: Unpack[PictureOptions]
) -> "Axes":
    """Draw a tree or a rule list with matplotlib, and return the Axes.

    Parameters
    ----------
    model : Model, fitted estimator, str or Path
        The model, or the path of a saved one.
    ax : matplotlib Axes, optional
        Where to draw. The picture and its text are scaled to fit. By default a new figure of the
        picture's own size is made.
    **options
        The options of every picture, such as `max_depth`, `direction` and `title`.
        `help(gaintree.plot_tree)` defines them all.
    """
    import_extra("matplotlib", "plot", "plot_tree")
    from gaintree.plots.tree import draw_tree

    refuse_unknown(options, described(PictureOptions), owner="plot_tree")
    given = {name: value for name, value in options.items() if value is not None}
    return draw_tree(model_from(model, "plot_tree").fitted, ax, given)


def plot_regions(
    model: AnyModel,
    data: Any,
    x: str | int,
    y: str | int | None = None,
    ax: "Axes | None" = None,
    *,
    target: PerRow | None = None,
    **options: Unpack[FileOptions],
) -> "Axes":
    """Draw rows over the model's decision regions in two columns, and return the Axes.

    With only `x`, draw the prediction or the class probabilities as a step plot. Any other column
    that the model uses is fixed at its median or its most common category in `data`, and a caption
    gives those values. Missing values get a band of their own. At most 5,000 rows are drawn.

    Parameters
    ----------
    model : Model, fitted estimator, str or Path
        The model, or the path of a saved one.
    data : table
        The rows to draw. They need `x`, `y` and the columns that the model uses.
    x, y : str or int
        The predictors on the two axes, by name or by position among the model's predictors. They
        may be numbers, dates or categories.
    ax : matplotlib Axes, optional
        Where to draw. By default a new figure is made.
    target : str or array, optional
        The true labels, if `data` does not have them under the name of the model's target.
    **options
        Options for reading a file, as for `gaintree.fit`.
    """
    import_extra("matplotlib", "plot", "plot_regions")
    from gaintree.plots.regions import draw_regions
    from gaintree.plots.slices import slice_of

    refuse_unknown(options, described(FileOptions), owner="plot_regions")
    predictor = model_from(model, "plot_regions").predictor
    names = {"x": x} if y is None else {"x": x, "y": y}
    with notices_once():
        return draw_regions(predictor, slice_of(predictor, data, names, target, options), ax)


def plot_importances(model: AnyModel, ax: "Axes | None" = None) -> "Axes":
    """Draw `model.importances` as bars, the largest first, and return the Axes.

    Columns of no importance are left out. Of more than 25 columns, the least important share a bar.
    """
    import_extra("matplotlib", "plot", "plot_importances")
    from gaintree.plots.charts import draw_importances

    model = model_from(model, "plot_importances")
    return draw_importances(model.importances, model.target, ax)


def plot_sizes(evaluation: Evaluation, ax: "Axes | None" = None) -> "Axes":
    """Draw the held-out and the training score against the number of leaves, and return the Axes.

    `evaluation` is what `cross_validate` returned for a tree. Where the two curves diverge, larger
    trees overfit. A dot marks the size that the learner chose, and its score. With `costs`, the
    curves show the cost per row.
    """
    import_extra("matplotlib", "plot", "plot_sizes")
    from gaintree.plots.charts import draw_sizes

    if not isinstance(evaluation, Evaluation) or not evaluation.sizes:
        raise GaintreeError(
            _(
                "plot_sizes needs the scores of trees of several sizes. Run cross_validate for a "
                "tree with sizes=True (the default), and pass its result."
            )
        )
    return draw_sizes(evaluation.to_dict(), ax)
