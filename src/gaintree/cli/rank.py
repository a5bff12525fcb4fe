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
        typer.Option(metavar="SCORE", help=choice_of(get_args(RankOrder))),
    ] = "gain",
    missing: Annotated[
        str,
        typer.Option(
            metavar="HOW",
            help=N_(
                "value: count missing as one. known: the known rows' gain times their "
                "share, as in textbooks. spread: as Weka does."
            ),
        ),
    ] = "value",
    cuts: Annotated[
        str | None,
        typer.Option(
            metavar="HOW",
            help=N_(
                "For numbers. mdl_or_single: the cuts that pay for themselves, or else the "
                "best one. single: always the best one, as in textbooks. mdl: only those that pay, "
                "as in Weka. [default: mdl_or_single; with --missing spread, mdl]"
            ),
        ),
    ] = None,
    woe: Annotated[
        bool,
        typer.Option("--woe", help=N_("List the bins instead, with their weights of evidence.")),
    ] = False,
    output: ResultFile = None,
    as_json: Json = False,
    as_csv: Csv = False,
    as_markdown: Markdown = False,
    **options: Any,
) -> None:
    """Show which columns say most about the target.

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
