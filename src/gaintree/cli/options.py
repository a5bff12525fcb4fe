"""The commands' shared arguments, and their flags as they follow from the options' descriptions."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any, TypeVar, get_args

import typer

from gaintree.cli.usage import with_default
from gaintree.language import N_, Phrase, _, either, worded
from gaintree.learn.settings import criteria_for, defaults_for
from gaintree.model.formatting import join_names, join_sentences
from gaintree.model.learners import LEARNERS, Learner
from gaintree.options.checks import meant
from gaintree.options.description import Option, described
from gaintree.options.exports import EMPTY_BRANCHES
from gaintree.options.reading import Task


def choice_of(words: Collection[str], sentence: str = N_("{choices}.")) -> str:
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
ModelPath = Annotated[str, typer.Argument(metavar="MODEL", help=N_("A file saved by `fit -o`."))]
Target = Annotated[str | None, _target_flag(N_("What to predict. [default: the last]"))]
Labels = Annotated[str | None, _target_flag(N_("Their labels. [default: the model's]"))]
Weights = Annotated[str | None, typer.Option(metavar="COLUMN", help=N_("Their weights."))]
Algorithm = Annotated[str, algorithm_flag(choice_of(LEARNERS))]
EmptyBranches = Annotated[bool, typer.Option("--empty-branches", help=EMPTY_BRANCHES.help)]
Json = Annotated[bool, typer.Option("--json", help=N_("Print JSON."))]
Csv = Annotated[bool, typer.Option("--csv", help=N_("Print CSV."))]
Markdown = Annotated[bool, typer.Option("--markdown", help=N_("Print Markdown."))]
ResultFile = Annotated[
    str | None,
    output_flag(
        "FILE", N_("Write it there, in the form that the suffix tells. .html is a page to print.")
    ),
]
ModelFiles = Annotated[
    list[str] | None,
    output_flag(
        "MODEL.json",
        N_("Save the model; or, by the suffix, a picture or code, as tree.png. Repeat it."),
    ),
]


def options_of(owners: Mapping[str, type]) -> dict[str, Option]:
    """The options of some learners or formats. One that not all take is marked with who does."""
    merged = {name: each for group in owners.values() for name, each in described(group).items()}
    for name, option in merged.items():
        takers = [owner for owner, group in owners.items() if name in described(group)]
        if option.help and len(takers) < len(owners):
            help = Phrase(functools.partial(_only_for, takers, option.help))
            merged[name] = replace(option, help=help)
    return merged


def _only_for(takers: list[str], help: str) -> str:
    text = _(worded(help))
    return _("{takers}: {help}").format(takers=join_names(takers), help=text[0].lower() + text[1:])


def learner_options(learners: Iterable[Learner] = LEARNERS.values()) -> dict[str, Option]:
    """With each learner's own defaults and criteria in the help."""
    learners = list(learners)
    options = options_of({learner.name: learner.options for learner in learners})
    for name, option in options.items():
        takers = [learner for learner in learners if name in described(learner.options)]
        defaults = {each.name: defaults_for(each, "classification")[name] for each in takers}
        if name == "criterion":
            options[name] = replace(option, help=Phrase(functools.partial(_criteria_of, takers)))
        elif own := [f"{who}: {own}" for who, own in defaults.items() if own != option.default]:
            shared = [] if option.default is None else [str(option.default)]
            options[name] = replace(option, default="; ".join(shared + own))
    return options


def _criteria_of(learners: list[Learner]) -> str:
    lists = (_only_for([each.name], choice_of(_criteria(each))) for each in learners)
    return join_sentences([_("What scores a split."), *lists])


def _criteria(learner: Learner) -> tuple[str, ...]:
    return tuple(dict.fromkeys(c for task in get_args(Task) for c in criteria_for(learner, task)))


def with_options(*groups: Mapping[str, Option]) -> Callable[[Command], Callable[..., None]]:
    """Add a flag per option to a command. Those given arrive in its `**options`."""
    options = {name: option for group in groups for name, option in group.items() if option.help}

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
    help = text = option.help or ""
    if option.default is not None and kind is not bool:
        help = Phrase(lambda: with_default(_(worded(text)), option.default))
    declared = typer.Option(
        *_flags(name, option),
        metavar=option.metavar or "|".join(option.choices) or None,
        help=help,
        show_default=False,
    )
    annotation = Annotated[kind | None, declared]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=None, annotation=annotation)
