"""Options that several commands share, declared once and handed over in their Python form."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeVar

import typer

from gaintree.errors import GaintreeError

Command = TypeVar("Command", bound=Callable[..., None])

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A table: CSV, Excel, Parquet, ARFF or JSON Lines; a folder of Parquet files; "
        "- for standard input; or example:weather, glasses, churn or penguins.",
    ),
]
ModelPath = Annotated[str, typer.Argument(metavar="MODEL", help="A file saved by `fit -o`.")]
Target = Annotated[
    str | None,
    typer.Option("-t", "--target", metavar="COLUMN", help="What to predict. [default: the last]"),
]
Algorithm = Annotated[
    str,
    typer.Option("-a", "--algorithm", metavar="NAME", help="compact, id3, c45, cart or rules."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Lang = Annotated[str, typer.Option("--lang", metavar="en|zh", help="English or Chinese.")]


class Shared(NamedTuple):
    name: str
    kind: Any
    metavar: str | None
    help: str
    convert: Callable[[Any], Any] | None = None
    flag: str | None = None


def _number(text: str, flag: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise GaintreeError(f"{flag} needs a number where it has {text!r}.") from None


def _pair(text: str, flag: str, example: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise GaintreeError(f"{flag} takes the form {example}; got {text!r}.")
    return name, value


def _names(given: list[str]) -> list[str]:
    """Lists are split at commas; a name that holds one is put in double quotes."""
    import csv

    return [name for text in given for name in next(csv.reader([text], skipinitialspace=True), [])]


def _bins(given: list[str]) -> dict[str, list[float]]:
    pairs = (_pair(text, "--bin", "temperature=70,80") for text in given)
    return {name: [_number(cut, "--bin") for cut in cuts.split(",")] for name, cuts in pairs}


def _class_weight(given: list[str]) -> Any:
    if given == ["balanced"]:
        return "balanced"
    pairs = (_pair(text, "--class-weight", "yes=5, or balanced") for text in given)
    return {label: _number(weight, "--class-weight") for label, weight in pairs}


def _costs(given: list[str]) -> dict[tuple[str, ...], float]:
    pairs = (_pair(text, "--cost", "ACTUAL,PREDICTED=5") for text in given)
    return {tuple(_names([labels])): _number(cost, "--cost") for labels, cost in pairs}


def _header(text: str) -> Any:
    words = {"yes": True, "true": True, "no": False, "false": False}
    return int(text) if text.isdecimal() else words.get(text.lower(), text)


FILES = (
    Shared("encoding", str, "NAME", "Such as gbk or windows-1252. [default: detected]"),
    Shared("separator", str, "CHAR", "Between cells. [default: detected]"),
    Shared("sheet", str, "NAME", "Of a workbook. [default: the first with a table]"),
    Shared("header", str, "yes|no|LINE", "Whether, or where, there is a row of names.", _header),
    Shared("decimal", str, ".|,", "The decimal mark, where numbers do not show it."),
    Shared("date_order", str, "dmy|mdy|ymd", "Where dates do not show it."),
    Shared("extra_cells", str, "error|drop", "What to do with cells beyond the header."),
    Shared("duplicate_names", str, "error|number", "What to do with a repeated name."),
)
COLUMNS = (
    Shared("ignore", list[str], "COLUMNS", "Leave these out: a,b or repeat the option.", _names),
    Shared("categorical", list[str], "COLUMNS", "Keep these columns' values as they are.", _names),
    Shared("numeric", list[str], "COLUMNS", "Read these as numbers.", _names),
    Shared("bins", list[str], "COLUMN=CUTS", "Cut a number: temperature=70,80.", _bins, "--bin"),
    Shared("weights", str, "COLUMN", "The column that holds row weights."),
    Shared("task", str, "TASK", "classification or regression. [default: from the target]"),
)
MEMORY = (
    Shared(
        "memory_limit",
        str,
        "SIZE",
        "Such as 2GB; a larger table is read in parts. [default: half of all memory]",
    ),
)
LARGE = (*MEMORY, Shared("scheduler", str, "ADDRESS", "Work on this running Dask cluster."))
LEARNERS = (
    Shared("max_depth", int, "N", "At most this many tests on a path."),
    Shared("max_leaves", int, "N", "At most this many leaves, or rules."),
    Shared("min_samples_leaf", int, "N", "At least this many rows in a leaf."),
    Shared(
        "class_weight", list[str], "CLASS=W", "Weigh a class: yes=5; or balanced.", _class_weight
    ),
    Shared(
        "costs", list[str], "ACTUAL,PREDICTED=C", "Price a mistake: yes,no=5.", _costs, "--cost"
    ),
    Shared("first_split", str, "COLUMN", "Split on this column first."),
    Shared("optimize", str, "LOSS", "compact: size the tree by accuracy or log_loss."),
    Shared("criterion", str, "NAME", "id3: gain, gain_ratio. cart: gini, entropy, squared_error."),
    Shared("confidence", float, "CF", "c45: lower prunes more. [default: 0.25]"),
    Shared("prune", bool, None, "c45: whether to prune.", flag="--prune/--no-prune"),
    Shared("min_gap", float, "GAP", "c45: never cut between closer values. J48 has 1e-5."),
    Shared("missing", str, "blend|largest", "c45: where a missing value goes in prediction."),
    Shared("min_samples_split", int, "N", "cart: at least this many rows in a node that splits."),
    Shared(
        "ccp_alpha",
        str,
        "ALPHA|cv",
        "cart: the price of a leaf, or cv to choose it by validation.",
        lambda text: text if text == "cv" else _number(text, "--ccp-alpha"),
    ),
    Shared("n_jobs", int, "N", "Threads. [default: every core]"),
    Shared("random_state", int, "SEED", "For validation splits. [default: 0]"),
)


def with_options(*groups: tuple[Shared, ...]) -> Callable[[Command], Callable[..., None]]:
    """Add shared options to a command. Those given arrive in its `**options`."""
    shared = {option.name: option for group in groups for option in group}

    def decorate(command: Command) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            for name, option in shared.items():
                value = arguments.pop(name)
                if value is not None and value != []:
                    arguments[name] = option.convert(value) if option.convert else value
            command(**arguments)

        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *map(_parameter, shared.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _parameter(option: Shared) -> inspect.Parameter:
    flag = "--" + option.name.replace("_", "-")
    flags = (
        [option.flag, flag] if option.flag and option.kind is not bool else [option.flag or flag]
    )
    declared = typer.Option(*flags, metavar=option.metavar, help=option.help, show_default=False)
    annotation = Annotated[option.kind | None, declared]  # type: ignore[name-defined]
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, kind, default=None, annotation=annotation)
