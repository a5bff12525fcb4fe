"""gaintree steps"""

from typing import Annotated, Any

import typer

from gaintree.api.option_help import learner_options
from gaintree.cli.options import (
    Data,
    Json,
    Markdown,
    ResultFile,
    Target,
    algorithm_flag,
    choice_of,
    with_options,
)
from gaintree.cli.output import Output
from gaintree.language import N_
from gaintree.model.learners import LEARNERS
from gaintree.options.reading import COLUMN_OPTIONS, FILE_OPTIONS

_WORKED = {name: learner for name, learner in LEARNERS.items() if learner.has_steps}


@with_options(COLUMN_OPTIONS, learner_options(_WORKED.values()), FILE_OPTIONS)
def steps(
    data: Data,
    target: Target = None,
    algorithm: Annotated[str, algorithm_flag(choice_of(_WORKED))] = "id3",
    levels: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help=N_("Number of levels to work through. [default: as many as fit in 40 nodes]"),
        ),
    ] = None,
    node: Annotated[
        int | None,
        typer.Option(metavar="N", help=N_("Work through only the node with this number.")),
    ] = None,
    pruning_only: Annotated[
        bool,
        typer.Option(
            "--pruning-only", help=N_("Show only how the tree is pruned, not how it is grown.")
        ),
    ] = False,
    worksheet: Annotated[
        bool,
        typer.Option(
            "--worksheet",
            help=N_("Print an exercise with the numbers left blank, then its solution."),
        ),
    ] = False,
    output: ResultFile = None,
    as_json: Json = False,
    as_markdown: Markdown = False,
    **options: Any,
) -> None:
    """Work through a tree's growth and pruning, as a textbook would.

    \b
    Examples:
      gaintree steps example:weather --bin temperature=70,80 --bin humidity=80
      gaintree steps example:glasses --lang zh -o handout.html
      gaintree steps example:penguins -t species -a c45 --node 2
      gaintree steps example:watermelon2 --worksheet -o exercise.html
      gaintree steps example:weather -a c45 --pruning-only
    """
    from gaintree.api import explaining

    out = Output(output, [data, options.get("validation")], json=as_json, markdown=as_markdown)
    options |= {"algorithm": algorithm, "levels": levels, "node": node}
    options |= {"pruning_only": pruning_only, "worksheet": worksheet}
    out.write(explaining.steps(data, target, **options))
