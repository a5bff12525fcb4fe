"""gaintree rank"""

from typing import Annotated, Any, get_args

import typer

from gaintree.cli.options import (
    Csv,
    Data,
    Json,
    Markdown,
    ResultFile,
    Target,
    choice_of,
    with_options,
)
from gaintree.cli.output import Output
from gaintree.language import N_
from gaintree.options.calls import RankOrder
from gaintree.options.description import described
from gaintree.options.learning import PositiveOption
from gaintree.options.reading import COLUMN_OPTIONS, FILE_OPTIONS, LARGE_OPTIONS


@with_options(described(PositiveOption), COLUMN_OPTIONS, FILE_OPTIONS, LARGE_OPTIONS)
def rank(
    data: Data,
    target: Target = None,
    by: Annotated[
        str,
        typer.Option(
            metavar="SCORE",
            help=choice_of(get_args(RankOrder), N_("The score to rank by: {choices}.")),
        ),
    ] = "gain",
    missing: Annotated[
        str,
        typer.Option(
            metavar="HOW",
            help=N_(
                "How to treat missing values. value: as one more category. known: score the other "
                "rows and multiply by their fraction, as in textbooks. spread: distribute them "
                "over the known values, as in Weka."
            ),
        ),
    ] = "value",
    cuts: Annotated[
        str | None,
        typer.Option(
            metavar="HOW",
            help=N_(
                "How to bin numeric columns. mdl: by the minimum description length rule, as in "
                "Weka. single: at the best single threshold, as in textbooks. mdl_or_single: as "
                "mdl, or as single if that finds no cut. [default: mdl_or_single; with --missing "
                "spread, mdl]"
            ),
        ),
    ] = None,
    woe: Annotated[
        bool,
        typer.Option("--woe", help=N_("List each column's bins, with their weights of evidence.")),
    ] = False,
    output: ResultFile = None,
    as_json: Json = False,
    as_csv: Csv = False,
    as_markdown: Markdown = False,
    **options: Any,
) -> None:
    """Rank the columns by how well each one alone predicts the target.

    \b
    Examples:
      gaintree rank example:churn
      gaintree rank example:weather --bin temperature=70,80 --bin humidity=80 --by gain_ratio
      gaintree rank example:penguins -t sex --by iv
      gaintree rank example:penguins -t body_mass_g
    """
    from gaintree.api import explaining

    out = Output(output, [data], json=as_json, csv=as_csv, markdown=as_markdown)
    options |= {"by": by.lower().replace("-", "_"), "missing": missing}
    options["cuts"] = cuts and cuts.replace("-", "_")
    ranking = explaining.rank(data, target, **options)
    out.write(ranking.woe() if woe else ranking)
