"""The formats that a model is exported in, and the options of each."""

import re
from numbers import Real
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from gaintree.language import N_, _
from gaintree.options.checks import checked_later, invalid, language, whole_number
from gaintree.options.description import Option

EMPTY_BRANCHES = Option(N_("Also show branches with no training rows."), default=False)


def _name(name: str, value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise invalid(_("{name} must be a non-empty string; got {value!r}."), name, value)
    return value


def _c_name(name: str, value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z]\w*", value, re.ASCII):
        raise invalid(
            _("{name} must be a C identifier, such as loan_model; got {value!r}."), name, value
        )
    return value


def _dpi(name: str, value: Any) -> Any:
    if not isinstance(value, Real) or value < 30 or not value <= 1200:
        raise invalid(_("{name} must be a number from 30 to 1200; got {value!r}."), name, value)
    return value


class NoOptions(TypedDict):
    pass


class MarkdownOptions(TypedDict, total=False):
    max_depth: Annotated[
        int | None,
        Option(
            N_("Show only this many levels."),
            "N",
            whole_number(0),
            default_text=N_("all; pictures: automatic"),
        ),
    ]
    empty_branches: Annotated[bool, EMPTY_BRANCHES]


class TextOptions(MarkdownOptions, total=False):
    max_lines: Annotated[
        int | None,
        Option(
            N_("Maximum lines shown."),
            check=whole_number(0),
            has_flag=False,
            default_text=N_("no limit"),
        ),
    ]


class PictureOptions(MarkdownOptions, total=False):
    """The options of every picture format, and of `plot_tree`."""

    max_branches: Annotated[
        int,
        Option(
            N_("Maximum branches drawn per split."),
            check=whole_number(2),
            default=40,
            has_flag=False,
        ),
    ]
    max_levels: Annotated[
        int,
        Option(
            N_("Maximum categories named per branch."),
            check=whole_number(1),
            default=60,
            has_flag=False,
        ),
    ]
    direction: Annotated[
        Literal["auto", "down", "right"],
        Option(N_("Direction of the layout."), default="auto", has_flag=False),
    ]
    lang: Annotated[
        str,
        Option(
            N_("Language of the labels."),
            check=language,
            has_flag=False,
            values=('"en"', '"zh"'),
            default_text=N_("the current one"),
        ),
    ]
    title: Annotated[
        str | None,
        Option(
            N_("The picture's heading."),
            check=lambda _, value: str(value),
            has_flag=False,
            default_text=N_("the target's name"),
        ),
    ]


class PNGOptions(PictureOptions, total=False):
    dpi: Annotated[
        float,
        Option(
            N_("Dots per inch."), check=_dpi, default=192, has_flag=False, values=("30 to 1200",)
        ),
    ]


class SQLOptions(TypedDict, total=False):
    """The options of the SQL export."""

    dialect: Annotated[
        Literal["sqlite", "duckdb", "postgres", "mysql", "spark", "bigquery", "snowflake"],
        Option(
            N_("SQL dialect. For MariaDB, choose mysql."), check=checked_later, default="sqlite"
        ),
    ]
    table: Annotated[str, Option(N_("Table that the query reads."), "NAME", _name, "data")]
    proba: Annotated[bool, Option(N_("Add each class's probability."), default=False)]
    node: Annotated[bool, Option(N_("Add the id of the leaf or rule."), default=False)]
    column: Annotated[
        str, Option(N_("Name of the prediction column."), "NAME", _name, "prediction")
    ]


class JavaScriptOptions(TypedDict, total=False):
    trace: Annotated[
        bool,
        Option(
            N_("Add a function that returns the nodes behind a prediction."),
            default=False,
            has_flag=False,
        ),
    ]


class COptions(TypedDict, total=False):
    prefix: Annotated[str, Option(N_("Prefix of every C identifier."), "NAME", _c_name, "gaintree")]


class Format(NamedTuple):
    module: str
    """The one in `gaintree.exports` whose `as_<format>` writes it."""
    options: type
    suffixes: tuple[str, ...]
    is_code: bool = False


FORMATS = {
    "text": Format("text", TextOptions, ("txt",)),
    "markdown": Format("markdown", MarkdownOptions, ("md",)),
    "dot": Format("pictures.formats", PictureOptions, ("dot", "gv")),
    "mermaid": Format("pictures.formats", PictureOptions, ("mmd",)),
    "svg": Format("pictures.formats", PictureOptions, ("svg",)),
    "png": Format("pictures.formats", PNGOptions, ("png",)),
    "pdf": Format("pictures.formats", PictureOptions, ("pdf",)),
    "sql": Format("sql.query", SQLOptions, ("sql",), is_code=True),
    "python": Format("code.python", NoOptions, ("py",), is_code=True),
    "javascript": Format("code.javascript", JavaScriptOptions, ("js", "mjs"), is_code=True),
    "c": Format("code.c", COptions, ("h",), is_code=True),
    "onnx": Format("onnx", NoOptions, ("onnx",), is_code=True),
    "pmml": Format("pmml.document", NoOptions, ("pmml",), is_code=True),
}
SUFFIXES = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
