"""Help pages and usage errors in the current language, and arguments as people type them.

Typer words its own in English alone, and wraps them as if every character were one cell wide.
"""

import inspect
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, get_args

import typer
from typer.core import TyperCommand, TyperGroup

from gaintree.language import N_, _, languages, translated_among, worded
from gaintree.options.examples import example_paths
from gaintree.options.parsing import half_width
from gaintree.options.suggestions import advice_for
from gaintree.options.topics import TOPICS

_Rows = Sequence[tuple[str, str]]
_WIDEST, _WIDEST_NAMES, _BAD_USAGE = 100, 30, 2
_MOST_UNGROUPED = 12
_PARSER_ERRORS = (
    N_("Missing command."),
    N_("No such command {name}."),
    N_("No such command {name}. Did you mean {others}?"),
    N_("Missing argument {name}."),
    N_("Missing option {name}."),
    N_("No such option: {name}"),
    N_("No such option: {name} (Possible options: {others})"),
    N_("Option {name} requires an argument."),
    N_("Option {name} does not take a value."),
    N_("Got unexpected extra argument(s) ({arguments})"),
)
"""As Typer words them. It gives no code for an error, so its text is what is translated."""
STAND_IN = re.compile(r"\b[A-Z]{3,}\b")
_WIDE_FLAG = r"(?:[－-][a-zａ-ｚ]$|(?:[－-]{2}|——?)[a-zａ-ｚ][a-zａ-ｚ－-]+(?:[=＝]|$))"
_PIECE = r"[（“]*(?:\[[a-z]+: [!-~]+|\[[^ -~]{2}|[!-~]+|\S(?:=[!-~]+)?)[，。；：、）”？\]]* *"
"""A word, or a wide character, with the marks that may not start or end a line."""


def with_plain_flag(argument: str) -> str:
    """An option whose dashes, letters or equals sign were typed full-width, as it was meant."""
    found = (
        argument.startswith(tuple("-－—"))
        and not argument.isascii()
        and re.match(_WIDE_FLAG, argument)
    )
    return (
        half_width(re.sub("^—+", "--", found[0])) + argument[found.end() :] if found else argument
    )


def summary(docstring: str | None) -> str:
    """A command's first paragraph, which is its message in the catalogues."""
    return " ".join(inspect.cleandoc(docstring or "").partition("\n\n")[0].split())


def _declared(command: Any) -> dict[str, tuple[Any, ...]]:
    """Each parameter's type, and what its function tells Typer of it."""
    parameters = inspect.signature(command.callback).parameters
    return {name: get_args(parameter.annotation) for name, parameter in parameters.items()}


def _wrapped(text: str, width: int) -> list[str]:
    from rich.cells import cell_len

    lines = [""]
    for piece in re.findall(_PIECE, text):
        if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _section(title: str, rows: _Rows, aligned_with: _Rows, width: int) -> str:
    from rich.cells import cell_len

    room = min(max(cell_len(name) for name, text in aligned_with), _WIDEST_NAMES) + 2
    lines = [title]
    for name, text in rows:
        own = _wrapped(text, width - room - 2)
        first, *rest = own if cell_len(name) + 2 <= room else ["", *own]
        padding = " " * (room - cell_len(name))
        lines += [f"  {name}{padding}{first}".rstrip(), *(" " * (room + 2) + line for line in rest)]
    return "\n".join(lines)


def _stand_ins(text: str) -> str:
    """With words such as COLUMN, which stand for what is to be typed, in the current language."""
    return STAND_IN.sub(lambda word: _(word[0]), text)


def _usage(context: Any) -> str:
    arguments = (each for each in context.command.params if each.param_type_name == "argument")
    pieces = ["[OPTIONS]", *(each.metavar or each.name.upper() for each in arguments)]
    pieces += ["COMMAND [ARGS]..."] * isinstance(context.command, Group)
    return _("Usage: {command}").format(
        command=f"{context.command_path} {_stand_ins(' '.join(pieces))}"
    )


def _described(parameter: Any, help: str | None) -> str:
    text = _(worded(help or ""))
    if parameter.required:
        return _("{help} [required]").format(help=text)
    if not parameter.show_default or isinstance(parameter.default, bool | None):
        return text
    return with_default(text, parameter.default)


def with_default(help: str, default: object) -> str:
    return _("{help} [default: {default}]").format(help=help, default=default)


def _grouped(options: dict[str, tuple[str, str]]) -> dict[str, _Rows]:
    """The rows of the options, by heading. Only a topic that has several gets its own heading."""
    rest, topics = dict(options), dict[str, _Rows]()
    for topic, names in TOPICS.items() if len(options) > _MOST_UNGROUPED else ():
        if len(present := [name for name in names if name in rest]) > 1:
            topics[_("{topic}:").format(topic=_(topic))] = [rest.pop(name) for name in present]
    return {_("Options:"): list(rest.values()), **topics}


def _help_page(command: Any, context: Any) -> str:
    width = max(min(shutil.get_terminal_size().columns, _WIDEST) - 2, 50)
    rows: dict[str, dict[str, tuple[str, str]]] = {"argument": {}, "option": {}}
    declared = _declared(command)
    for parameter in command.params:
        if record := parameter.get_help_record(context):
            text = _described(parameter, declared[parameter.name][1].help)
            kind = parameter.param_type_name
            name = (kind == "argument" and parameter.metavar) or record[0]
            rows[kind][parameter.name] = (_stand_ins(name), text)
    rows["option"] |= {
        "lang": (
            f"--lang {'|'.join(languages())}",
            _("Language of the output. [default: the system's]"),
        ),
        "help": ("-h, --help", _("Show this message and exit.")),
    }
    docstring = command.callback.__doc__ or ""  # `python -OO` removes docstrings
    examples = [line.strip() for line in docstring.partition("Examples:")[2].strip().splitlines()]
    subcommands = getattr(command, "commands", {}).items()
    commands = [(name, _(summary(each.callback.__doc__))) for name, each in subcommands]
    arguments, options = list(rows["argument"].values()), list(rows["option"].values())
    sections = [
        (_("Arguments:"), arguments, arguments),
        *((title, own, options) for title, own in _grouped(rows["option"]).items()),
        (_("Commands:"), commands, commands),
    ]
    tables = _wrapped(", ".join(example_paths()), width - 2)
    # Other programs, such as the Gomoku example, borrow this page and take no table.
    reads_tables = any("example:" in line for line in examples) or "data" in declared
    return "\n\n".join(
        [
            _usage(context),
            "\n".join(f"  {line}" for line in _wrapped(_(summary(docstring)), width - 2)),
            "\n    ".join(["  " + _("Examples:"), *examples]),
            *(_section(title, own, aligned, width) for title, own, aligned in sections if own),
            *["\n  ".join([_("Example tables, given as example:NAME:"), *tables])] * reads_tables,
        ]
    )


def _as_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _cause(error: Any, command: Any) -> str:
    from gaintree.model.formatting import printable

    flag = getattr(error, "option_name", "")
    if advice := advice_for(flag.lstrip("-").replace("-", "_"), _as_flag):
        return _("There is no option {flag}.").format(flag=flag) + advice
    parameter, text = getattr(error, "param", None), error.format_message()
    if parameter is None or not error.message:
        return translated_among(printable(_stand_ins(text) if parameter else text), _PARSER_ERRORS)
    kind, declared = _declared(command)[parameter.name][:2]
    if declared.min is not None:
        problem = _("{flag} must be a whole number, {least} or more.")
    elif int in (kind, *get_args(kind)):
        problem = _("{flag} must be a whole number.")
    elif float in (kind, *get_args(kind)):
        problem = _("{flag} must be a number.")
    else:
        return printable(text)
    return problem.format(flag=parameter.opts[-1], least=declared.min)


@contextmanager
def _usage_errors(context: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # its class is Click's or Typer's own, by Typer's version
        if getattr(error, "exit_code", None) != _BAD_USAGE or not hasattr(error, "ctx"):
            raise
        context = error.ctx or context
        advice = _("Try '{command} -h' for help.").format(command=context.command_path)
        cause = _("Error: {message}").format(message=_cause(error, context.command))
        print(_usage(context), advice, "", cause, sep="\n", file=sys.stderr)
        raise typer.Exit(_BAD_USAGE) from None


class Command(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        return _help_page(self, ctx)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _usage_errors(ctx):
            is_ascii = all(map(str.isascii, args))
            return super().parse_args(ctx, args if is_ascii else self._half_width(args))

    def _half_width(self, arguments: list[str]) -> list[str]:
        """With ordinary digits in the options that take a number."""
        kinds = {name: {kind, *get_args(kind)} for name, (kind, *__) in _declared(self).items()}
        numeric = {o for p in self.params if kinds[p.name or ""] & {int, float} for o in p.opts}
        plain: list[str] = []
        for argument in arguments:
            is_number = {argument.partition("=")[0], *plain[-1:]} & numeric
            plain.append(half_width(argument) if is_number else argument)
        return plain


class Group(TyperGroup):
    def get_help(self, ctx: Any) -> str:
        return _help_page(self, ctx)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args:
            print(self.get_help(ctx), file=sys.stderr)
            raise typer.Exit(_BAD_USAGE)
        with _usage_errors(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _usage_errors(ctx):
            return super().invoke(ctx)
