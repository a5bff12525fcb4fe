"""gaintree evaluate"""

from typing import Annotated, Any

import typer

from gaintree.api.option_help import learner_options
from gaintree.cli.options import (
    Data,
    Json,
    ResultFile,
    Target,
    algorithm_flag,
    choice_of,
    with_options,
)
from gaintree.cli.output import Output
from gaintree.errors import GaintreeError
from gaintree.language import N_, _
from gaintree.model.learners import LEARNERS
from gaintree.options.calls import EvaluateOptions
from gaintree.options.description import described
from gaintree.options.parsing import words
from gaintree.options.reading import COLUMN_OPTIONS, FILE_OPTIONS, LARGE_OPTIONS


@with_options(COLUMN_OPTIONS, learner_options(), FILE_OPTIONS, LARGE_OPTIONS)
def evaluate(
    data: Data,
    target: Target = None,
    algorithm: Annotated[
        str | None,
        algorithm_flag(
            choice_of(
                LEARNERS,
                N_(
                    "The learning algorithm: {choices}. With --compare, a list of them. [default: "
                    "compact]"
                ),
            )
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help=N_("Score this saved model instead of cross-validating."),
        ),
    ] = None,
    folds: Annotated[
        str | None,
        typer.Option(
            metavar="N|COLUMN",
            help=N_("Number of folds, or a column that assigns rows to folds. [default: 10]"),
        ),
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help=N_("Compare the algorithms on the same folds."))
    ] = False,
    output: ResultFile = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Measure accuracy by cross-validation, or score a saved model.

    \b
    Examples:
      gaintree evaluate example:penguins -t species
      gaintree evaluate example:penguins -t species --compare
      gaintree evaluate new-rows.csv --model penguins.json
    """
    from gaintree.api import evaluating

    out = Output(output, [data, model, options.get("validation")], json=as_json)
    result: Any
    if model is not None:
        given = {"folds": folds, "algorithm": algorithm, "compare": compare or None, **options}
        _refuse_fitting_options([name for name, value in given.items() if value is not None])
        result = evaluating.evaluate(model, data, target, **options)
    else:
        if folds is not None:
            options["folds"] = int(folds) if folds.removeprefix("-").isdecimal() else folds
        if algorithm is not None:
            options |= {"algorithms": words(algorithm)} if compare else {"algorithm": algorithm}
        run = evaluating.compare if compare else evaluating.cross_validate
        result = run(data, target, **options)
    out.write(result)


def _refuse_fitting_options(names: list[str]) -> None:
    allowed = {"weights", "positive", "costs", *described(EvaluateOptions)}
    if refused := [name for name in names if name not in allowed]:
        raise GaintreeError(
            _(
                "--{flag} is for fitting, but --model scores a model that is already fitted. Leave "
                "one of them out."
            ).format(flag=refused[0].replace("_", "-"))
        )
