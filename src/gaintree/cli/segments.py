"""gaintree segments"""

from typing import Annotated, Any

import typer

from gaintree.cli.options import (
    Csv,
    Json,
    Labels,
    Markdown,
    ModelPath,
    ResultFile,
    Weights,
    with_options,
)
from gaintree.cli.output import Output, check_output
from gaintree.errors import GaintreeError
from gaintree.files import write_file
from gaintree.language import N_, _
from gaintree.learn.settings import LEARNER_OPTIONS
from gaintree.options.reading import COMPANION_OPTIONS, FILE_OPTIONS, LARGE_OPTIONS


@with_options({"costs": LEARNER_OPTIONS["costs"]}, COMPANION_OPTIONS, FILE_OPTIONS, LARGE_OPTIONS)
def segments(
    model_path: ModelPath,
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="[DATA]",
            help=N_("New rows, with or without labels: any table, or - for standard input."),
        ),
    ] = None,
    target: Labels = None,
    weights: Weights = None,
    positive: Annotated[
        str | None,
        typer.Option(
            metavar="CLASS",
            help=N_(
                "The class whose rates are reported. [default: the model's positive class, or the "
                "rarest]"
            ),
        ),
    ] = None,
    chart: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.svg", help=N_("Also write the cumulative gains chart to this file.")
        ),
    ] = None,
    output: ResultFile = None,
    as_json: Json = False,
    as_csv: Csv = False,
    as_markdown: Markdown = False,
    **options: Any,
) -> None:
    """List a model's leaves as segments, ranked by rate, and check them on new rows.

    \b
    Examples:
      gaintree segments penguins.json --positive Gentoo
      gaintree segments churn.json december.csv --chart gains.svg
      gaintree segments churn.json -o groups.csv
    """
    from gaintree.api import evaluating

    out = Output(output, [model_path, data], json=as_json, csv=as_csv, markdown=as_markdown)
    if chart is not None:
        if not chart.lower().endswith(".svg"):
            raise GaintreeError(
                _("--chart writes an SVG file, such as gains.svg; got {chart!r}.").format(
                    chart=chart
                )
            )
        check_output(chart, [model_path, data])
    result = evaluating.segments(
        model_path, data, target, weights=weights, positive=positive, **options
    )
    if chart is not None:
        if not (picture := result.to_svg()):
            raise GaintreeError(
                _(
                    "A gains chart cannot be drawn if no row has the positive class, if a "
                    "segment's mean is negative, or for a rate, survival or uplift. Leave out "
                    "--chart."
                )
            )
        write_file(chart, picture.encode())
    out.write(result)
