"""The options for reading a table: its file, its columns, and one that is beyond memory."""

import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Annotated, Any, Literal, TypedDict

from gaintree.language import N_, _
from gaintree.options import parsing
from gaintree.options.checks import invalid, is_whole_number, one_or_several
from gaintree.options.description import Option, described

Columns = str | int | Iterable[str | int]
"""One or several, by name or by position."""
PerRow = str | int | Iterable[Any]
"""A column of the table, or one value per row."""
Bins = Mapping[Any, Iterable[float]]
Task = Literal["classification", "regression", "rate", "survival", "uplift"]

_HEADER_WORDS = {
    "none": False,
    "no": False,
    "false": False,
    "yes": True,
    "true": True,
    "auto": None,
}


def _header(name: str, value: Any) -> bool | int | None:
    if isinstance(value, str):
        is_line = re.fullmatch(r"\d{1,9}", value)
        value = int(value) if is_line else _HEADER_WORDS.get(value.lower(), value)
    if value is not None and not (isinstance(value, int) and value >= 0):
        message = _(
            "`{name}` must be the header's line number, True (--header yes) or False (--header "
            "none), not {value!r}."
        )
        raise invalid(message, name, value)
    return True if value == 0 and value is not False else value


def _cells(name: str, value: Any) -> tuple[str, ...]:
    """As text, since a file's cells are. Empty cells, None and NaN are missing already."""
    cells = one_or_several(value)
    if isinstance(value, Mapping) or not all(isinstance(c, str | Real | None) for c in cells):
        message = _(
            '`{name}` must be a list of texts and numbers, such as ["-", 999], not {value!r}.'
        )
        raise invalid(message, name, value)
    texts = (str(cell).strip() for cell in cells if cell is not None and cell == cell)
    return tuple(dict.fromkeys(filter(None, texts)))


def _lines(name: str, value: Any) -> frozenset[int]:
    lines = one_or_several(value)
    if not all(is_whole_number(n, 1) for n in lines):
        message = _(
            "`{name}` must be a list of lines counted from 1, such as [2, 3], not {value!r}."
        )
        raise invalid(message, name, value)
    return frozenset(map(int, lines))


def _columns(help: str) -> Option:
    return Option(help, "COLUMNS", parse=parsing.names, is_repeated=True)


class FileOptions(TypedDict, total=False):
    """How a file is read. None means "work it out"."""

    encoding: Annotated[
        str | None, Option(N_("Such as gbk or windows-1252. [default: detected]"), "NAME")
    ]
    separator: Annotated[str | None, Option(N_("Between cells. [default: detected]"), "CHAR")]
    sheet: Annotated[
        str | int | None, Option(N_("Of a workbook. [default: the first with a table]"), "NAME")
    ]
    header: Annotated[
        bool | int | Literal["yes", "no", "none", "auto"] | None,
        Option(N_("Whether, or where, there is a row of names."), "yes|no|LINE", _header),
    ]
    decimal: Annotated[
        Literal[".", ","] | None, Option(N_("The decimal mark, where numbers do not show it."))
    ]
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(N_("Where dates do not show it."))
    ]
    extra_cells: Annotated[
        Literal["error", "drop"] | None, Option(N_("What to do with cells beyond the header."))
    ]
    duplicate_names: Annotated[
        Literal["error", "number"] | None, Option(N_("What to do with a repeated name."))
    ]
    missing_values: Annotated[
        str | float | Iterable[str | float] | None,
        Option(
            N_("Further cells that are missing: unknown,999."),
            "CELLS",
            _cells,
            parse=parsing.cells,
            is_repeated=True,
        ),
    ]
    skip: Annotated[
        int | Iterable[int] | None,
        Option(
            N_("Lines to pass over, counted from 1: 2,3 or 1-5."),
            "LINES",
            _lines,
            parse=parsing.lines,
            is_repeated=True,
        ),
    ]


class PredictorOptions(TypedDict, total=False):
    ignore: Annotated[Columns | None, _columns(N_("Leave these out: a,b or repeat the option."))]
    categorical: Annotated[Columns | None, _columns(N_("Keep these columns' values as they are."))]
    numeric: Annotated[Columns | None, _columns(N_("Read these as numbers."))]
    bins: Annotated[
        Bins | None,
        Option(
            N_("Cut a number: temperature=70,80."),
            "COLUMN=CUTS",
            parse=parsing.bins,
            singular="bin",
            is_repeated=True,
        ),
    ]


class CompanionOptions(TypedDict, total=False):
    """The column that goes with the target of a rate, survival or uplift tree."""

    exposure: Annotated[
        PerRow | None,
        Option(N_("For a rate: how long each row was exposed, such as years insured."), "COLUMN"),
    ]
    event: Annotated[
        PerRow | None,
        Option(N_("For survival: 1 if the event happened, and 0 if follow-up ended."), "COLUMN"),
    ]
    treatment: Annotated[
        PerRow | None,
        Option(N_("For uplift: which arm of a randomised trial each row was in."), "COLUMN"),
    ]


class ColumnOptions(PredictorOptions, CompanionOptions, total=False):
    """What each column is for."""

    weights: Annotated[PerRow | None, Option(N_("The column that holds row weights."), "COLUMN")]
    groups: Annotated[
        PerRow | bool | None,
        Option(
            N_("The column that names each row's subject, or none. [default: found if present]"),
            "COLUMN",
            parse=lambda _flag, text: text.lower() not in ("none", "false") and text,
        ),
    ]
    time: Annotated[
        PerRow | None,
        Option(
            N_("The date or number that orders the rows, so as to test on later ones."), "COLUMN"
        ),
    ]
    control: Annotated[
        str | float | bool | None,
        Option(N_("For uplift: the control arm's label. [default: 0, false or no]"), "LABEL"),
    ]
    task: Annotated[Task | None, Option(N_("What the target is. [default: from its values]"))]


class MemoryOptions(TypedDict, total=False):
    memory_limit: Annotated[
        str | float | None,
        Option(
            N_("Such as 2GB; a larger table is read in parts. [default: half of all memory]"),
            "SIZE",
        ),
    ]


class LargeOptions(MemoryOptions, total=False):
    scheduler: Annotated[str | None, Option(N_("Work on this running Dask cluster."), "ADDRESS")]


FILE_OPTIONS = described(FileOptions)
CELL_OPTIONS = ("decimal", "date_order", "missing_values")
"""The file options that concern cells, and so serve frames too."""
COMPANION_OPTIONS = described(CompanionOptions)
COLUMN_OPTIONS = described(ColumnOptions)
TABLE_OPTIONS = COLUMN_OPTIONS | FILE_OPTIONS
LARGE_OPTIONS = described(LargeOptions)
