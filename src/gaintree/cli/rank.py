"""gaintree rank"""

from typing import Annotated, Any

import typer

from gaintree.cli.options import COLUMNS, FILES, LARGE, Data, Json, Target, with_options
from gaintree.cli.rules import Csv, Markdown, one_form, print_result


@with_options(COLUMNS, FILES, LARGE)
def rank(
    data: Data,
    target: Target = None,
    by: Annotated[
        str,
        typer.Option(metavar="SCORE", help="gain, gain_ratio, symmetric_uncertainty or p_value."),
    ] = "gain",
    missing: Annotated[
        str,
        typer.Option(metavar="value|spread", help="Count missing as a value, or spread it."),
    ] = "value",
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
      gaintree rank example:penguins -t body_mass_g
    """
    from gaintree.api import explaining

    form = one_form(json=as_json, csv=as_csv, markdown=as_markdown)
    print_result(explaining.rank(data, target, by.replace("-", "_"), missing, **options), form)
