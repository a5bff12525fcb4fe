"""gaintree report"""

from typing import Annotated, Any

import typer

from gaintree.api.option_help import learner_options
from gaintree.cli.options import (
    Algorithm,
    Data,
    Target,
    output_flag,
    with_options,
)
from gaintree.cli.output import tell_written
from gaintree.language import N_
from gaintree.options.reading import COLUMN_OPTIONS, FILE_OPTIONS


@with_options(COLUMN_OPTIONS, learner_options(), FILE_OPTIONS)
def report(
    data: Data,
    output: Annotated[str, output_flag("REPORT.html", N_("The file to write."))],
    target: Target = None,
    algorithm: Algorithm = "compact",
    folds: Annotated[
        int, typer.Option("--folds", metavar="N", help=N_("Number of cross-validation folds."))
    ] = 10,
    **options: Any,
) -> None:
    """Learn a tree, and write one offline HTML page to explore, check and try it.

    \b
    Examples:
      gaintree report example:penguins -t species -o penguins.html
      gaintree report example:glasses -a id3 --lang zh -o glasses.html
    """
    from gaintree.api.reporting import report as write_report

    options |= {"algorithm": algorithm, "folds": folds}
    write_report(data, target, output, **options)
    tell_written(output)
