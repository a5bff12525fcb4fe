"""The commands' shared arguments, and their flags as they follow from the options' descriptions."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, TypeVar

import typer

from gaintree.api.option_help import purpose_of
from gaintree.cli.usage import with_default
from gaintree.language import N_, Phrase, _, either
from gaintree.model.learners import LEARNERS
from gaintree.options.checks import meant
from gaintree.options.description import Option
from gaintree.options.exports import EMPTY_BRANCHES


def choice_of(
    words: Collection[str], sentence: str = N_("The learning algorithm: {choices}.")
) -> str:
    """Help that lists the words that may be given, in place of {choices} in `sentence`."""
    return Phrase(lambda: _(sentence).format(choices=either(words)))


def output_flag(metavar: str, help: str) -> Any:
    return typer.Option("-o", "--output", metavar=metavar, help=help)


def algorithm_flag(help: str) -> Any:
    return typer.Option("-a", "--algorithm", metavar="NAME", help=help)


def _target_flag(help: str) -> Any:
    return typer.Option("-t", "--target", metavar="COLUMN", help=help)


Command = TypeVar("Command", bound=Callable[..., None])

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help=N_(
            "A table: CSV, Excel, Parquet, ARFF or JSON Lines; a folder of Parquet files; - for "
            "standard input; or example:NAME, for one of the example tables below."
        ),
    ),
]
ModelPath = Annotated[
    str, typer.Argument(metavar="MODEL", help=N_("A model file saved by `gaintree fit -o`."))
]
Target = Annotated[
    str | None, _target_flag(N_("The column to predict. [default: the last column]"))
]
Labels = Annotated[
    str | None, _target_flag(N_("The column of true labels. [default: the model's target]"))
]
Weights = Annotated[
    str | None, typer.Option(metavar="COLUMN", help=N_("The column of row weights."))
]
Algorithm = Annotated[str, algorithm_flag(choice_of(LEARNERS))]
EmptyBranches = Annotated[bool, typer.Option("--empty-branches", help=EMPTY_BRANCHES.help)]
Json = Annotated[bool, typer.Option("--json", help=N_("Print JSON."))]
Csv = Annotated[bool, typer.Option("--csv", help=N_("Print CSV."))]
Markdown = Annotated[bool, typer.Option("--markdown", help=N_("Print Markdown."))]
ResultFile = Annotated[
    str | None,
    output_flag(
        "FILE",
        N_(
            "Write the result to this file, in the format of its suffix. Use .html for a printable "
            "page."
        ),
    ),
]
ModelFiles = Annotated[
    list[str] | None,
    output_flag(
        "MODEL.json",
        N_(
            "Save the model (.json), or a picture or code, such as tree.png or tree.sql. May be "
            "repeated."
        ),
    ),
]


def with_options(*groups: Mapping[str, Option]) -> Callable[[Command], Callable[..., None]]:
    """Add a flag per option to a command. Those given arrive in its `**options`."""
    options = {
        name: option for group in groups for name, option in group.items() if option.has_flag
    }

    def decorate(command: Command) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            for name, option in options.items():
                value = arguments.pop(name)
                if value is not None and value != []:
                    flag = _flags(name, option)[0]
                    arguments[name] = (
                        option.parse(flag, value) if option.parse else meant(value, option.choices)
                    )
            command(**arguments)

        *own, __ = inspect.signature(command).parameters.values()
        parameters = [*own, *(_parameter(name, option) for name, option in options.items())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _flags(name: str, option: Option) -> list[str]:
    name = name.replace("_", "-")
    if option.plain_type is bool and option.default:
        return [f"--{name}/--no-{name}"]
    return [f"--{word}" for word in (option.singular, name) if word]


def _parameter(name: str, option: Option) -> inspect.Parameter:
    is_plain = option.plain_type in (bool, int, float) and not option.parse
    kind: Any = list[str] if option.is_repeated else option.plain_type if is_plain else str

    def help() -> str:
        text = purpose_of(option, option.flag_help)
        default = _(option.default_text) if option.default_text else option.default
        return text if default is None or kind is bool else with_default(text, default)

    declared = typer.Option(
        *_flags(name, option),
        metavar=option.metavar or "|".join(option.choices) or None,
        help=Phrase(help),
        show_default=False,
    )
    annotation = Annotated[kind | None, declared]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=None, annotation=annotation)
