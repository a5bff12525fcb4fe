"""gaintree plot"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gaintree.cli.options import Labels, ModelPath, output_flag, with_options
from gaintree.cli.output import check_output, tell_written
from gaintree.errors import GaintreeError
from gaintree.files import atomic_writer
from gaintree.language import N_, _, either
from gaintree.options.reading import FILE_OPTIONS

_SUFFIXES = (".png", ".svg", ".pdf")


@with_options(FILE_OPTIONS)
def plot(
    model_path: ModelPath,
    output: Annotated[str, output_flag("OUT", N_("The picture to write: .png, .svg or .pdf."))],
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="[DATA]", help=N_("The rows to draw: any table, or - for standard input.")
        ),
    ] = None,
    x: Annotated[
        str | None,
        typer.Option("-x", metavar="COLUMN", help=N_("The column on the horizontal axis.")),
    ] = None,
    y: Annotated[
        str | None,
        typer.Option(
            "-y",
            metavar="COLUMN",
            help=N_(
                "The column on the vertical axis. Without it, the prediction is plotted against -x."
            ),
        ),
    ] = None,
    target: Labels = None,
    **options: Any,
) -> None:
    """Plot a model's feature importances or, given a table, its decision regions.

    \b
    Examples:
      gaintree plot penguins.json -o importances.png
      gaintree plot penguins.json example:penguins -x bill_length_mm -y island -o regions.png
    """
    from gaintree.api import plotting

    check_output(output, [model_path, data])
    if (suffix := Path(output).suffix.lower()) not in _SUFFIXES:
        message = _("Cannot write {path!r}: a plot is written as {suffixes}.")
        raise GaintreeError(message.format(path=output, suffixes=either(_SUFFIXES)))
    if data is not None and x is not None:
        axes = plotting.plot_regions(model_path, data, x, y, target=target, **options)
    elif options or any(each is not None for each in (data, x, y, target)):
        raise GaintreeError(
            _(
                "For decision regions, give both DATA and -x. For importances, give only MODEL and "
                "-o."
            )
        )
    else:
        axes = plotting.plot_importances(model_path)
    from matplotlib import pyplot

    figure: Any = axes.figure
    pyplot.close(figure)
    with atomic_writer(output) as stream:
        figure.savefig(stream, format=suffix[1:], dpi=192)
    tell_written(output)
