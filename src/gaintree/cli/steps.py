"""gaintree steps"""

from typing import Annotated, Any

import typer

from gaintree.cli.options import COLUMNS, FILES, LEARNERS, Data, Json, Lang, Target, with_options
from gaintree.cli.rules import Markdown, one_form, print_result


@with_options(COLUMNS, tuple(option for option in LEARNERS if option.name != "optimize"), FILES)
def steps(
    data: Data,
    target: Target = None,
    algorithm: Annotated[
        str, typer.Option("-a", "--algorithm", metavar="NAME", help="id3, c45 or cart.")
    ] = "id3",
    lang: Lang = "en",
    levels: Annotated[
        int | None, typer.Option(metavar="N", help="Levels to work. [default: up to 40 nodes]")
    ] = None,
    node: Annotated[int | None, typer.Option(metavar="N", help="Work this node.")] = None,
    as_json: Json = False,
    as_markdown: Markdown = False,
    **options: Any,
) -> None:
    """Work through a tree's growth and pruning, as a textbook would.

    \b
    Examples:
      gaintree steps example:weather --bin temperature=70,80 --bin humidity=80
      gaintree steps example:glasses --lang zh --markdown
      gaintree steps example:penguins -t species -a c45 --node 2
    """
    from gaintree.api import explaining

    form = one_form(json=as_json, markdown=as_markdown)
    options |= {"lang": lang, "levels": levels, "node": node}
    print_result(explaining.steps(data, target, algorithm, **options), form)
