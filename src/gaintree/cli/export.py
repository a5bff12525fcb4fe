"""gaintree export"""

import sys
from typing import Annotated, Any

import typer

from gaintree.api.option_help import export_options
from gaintree.cli.options import ModelPath, choice_of, output_flag, with_options
from gaintree.cli.output import check_output, export_format, tell_written
from gaintree.errors import GaintreeError
from gaintree.language import N_, _
from gaintree.model.formatting import join_names
from gaintree.options.exports import FORMATS


@with_options(export_options())
def export(
    model_path: ModelPath,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help=choice_of(FORMATS, N_("The format: {choices}. [default: from the suffix of -o]")),
        ),
    ] = None,
    output: Annotated[str | None, output_flag("OUT", N_("The file to write."))] = None,
    **options: Any,
) -> None:
    """Write a saved model as a picture, as text, or as code that makes the same predictions.

    \b
    Examples:
      gaintree export penguins.json -o penguins.png --max-depth 3
      gaintree export penguins.json --to sql --dialect postgres --table birds
      gaintree export penguins.json -o penguins_model.py
    """
    from gaintree.api import exporting
    from gaintree.api.model import load
    from gaintree.files import check_suffix, write_file

    output = None if output == "-" else output
    to = to or export_format(output or "")
    if to is None:
        raise GaintreeError(
            _(
                "Name a format with --to ({formats}), or give -o a file with that format's suffix, "
                "such as tree.svg."
            ).format(formats=join_names(FORMATS))
        )
    to = exporting.format_named(to)
    if output is not None:
        check_output(output, [model_path])
        check_suffix(output, [f".{suffix}" for suffix in FORMATS[to].suffixes])
    content = exporting.exported(load(model_path).fitted, to, options)
    if isinstance(content, str) and not content.endswith("\n"):
        content += "\n"
    if output is not None:
        write_file(output, content)
        tell_written(output)
    elif isinstance(content, str):
        sys.stdout.write(content)
    elif sys.stdout.isatty():
        raise GaintreeError(
            _("{format} is not text, so it cannot be printed. Name a file for it with -o.").format(
                format=to
            )
        )
    else:
        sys.stdout.buffer.write(content)
