"""gaintree export"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gaintree.cli.options import ModelPath
from gaintree.cli.output import tell
from gaintree.errors import GaintreeError


def export(
    model_path: ModelPath,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="text, markdown, dot, mermaid, svg, png, pdf, sql, python, javascript, c or onnx. "
            "[default: from the suffix of -o]",
        ),
    ] = None,
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="OUT", help="The file to write.")
    ] = None,
    dialect: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="SQL: sqlite, duckdb, postgres, mysql, spark, bigquery or snowflake. "
            "[default: sqlite]",
        ),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="SQL: the table to score. [default: data]")
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="SQL: the column to add. [default: prediction]"),
    ] = None,
    proba: Annotated[
        bool, typer.Option("--proba", help="SQL: add each class's probability.")
    ] = False,
    prefix: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="C: what every name starts with. [default: gaintree]"),
    ] = None,
    max_depth: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Pictures and text: show only the top levels."),
    ] = None,
    lang: Annotated[
        str | None, typer.Option(metavar="en|zh", help="Pictures: English or Chinese.")
    ] = None,
) -> None:
    """Write a saved model as a picture, as text, or as code that gives the same answers.

    \b
    Examples:
      gaintree export penguins.json -o penguins.png --max-depth 3
      gaintree export penguins.json --to sql --dialect postgres --table birds
      gaintree export penguins.json -o penguins_model.py
    """
    from gaintree.api import exporting
    from gaintree.api.model import load
    from gaintree.files import write_file
    from gaintree.table import refuse_inputs

    output = None if output == "-" else output
    to = to or exporting.SUFFIXES.get(Path(output or "").suffix[1:].lower())
    if to is None:
        raise GaintreeError(
            f"Name a format with --to ({', '.join(exporting.FORMATS)}), or give -o a file whose "
            "suffix tells it, such as tree.svg."
        )
    to = exporting.format_named(to)
    if output is not None:
        refuse_inputs(output, [model_path])
    content = exporting.export(
        load(model_path),
        to,
        dialect=dialect,
        table=table,
        column=column,
        proba=proba or None,
        prefix=prefix,
        max_depth=max_depth,
        lang=lang,
    )
    if isinstance(content, str) and not content.endswith("\n"):
        content += "\n"
    if output is not None:
        write_file(output, content)
        tell(f"Wrote {output!r}.")
    elif isinstance(content, str):
        sys.stdout.write(content)
    elif sys.stdout.isatty():
        raise GaintreeError(f"{to} is not text. Name a file for it with -o.")
    else:
        sys.stdout.buffer.write(content)
