"""The `gaintree` command. Each subcommand is a function in the module of the same name."""

import atexit
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Annotated, Any

import typer

from gaintree.cli.usage import Command, Group, with_plain_flag
from gaintree.errors import GaintreeError, GaintreeWarning
from gaintree.files import is_machine_failure
from gaintree.language import N_, _, current_language, language_named, speaking
from gaintree.options.checks import language
from gaintree.version import __version__

COMMANDS = (
    "fit",
    "predict",
    "show",
    "rules",
    "segments",
    "cutoff",
    "rank",
    "steps",
    "evaluate",
    "export",
    "plot",
    "report",
    "edit",
    "refresh",
)
_FAILED, _BAD_INPUT, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141
_NOTE, _ERROR = N_("note: {message}"), N_("error: {message}")
_AppFor = Callable[[list[str]], typer.Typer]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"gaintree {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help=N_("Show the version."))
    ] = False,
) -> None:
    """Turn a table into a decision tree that a person can read, check and deploy.

    \b
    Examples:
      gaintree fit example:weather -a id3
      gaintree fit example:penguins -o penguins.png -o penguins.json
      gaintree segments penguins.json --positive Gentoo
      gaintree report example:penguins -o penguins.html
    """


def app_of(overview: Callable[..., None], commands: Iterable[Callable[..., None]]) -> typer.Typer:
    app = typer.Typer(
        cls=Group,
        callback=overview,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for command in commands:
        app.command(cls=Command)(command)
    return app


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    return app_of(_overview, (getattr(import_module(f"gaintree.cli.{n}"), n) for n in names))


def _app_for(arguments: list[str]) -> typer.Typer:
    # Building one command, not all, is a good part of a quick start.
    return build_app(tuple(name for name in arguments[:1] if name in COMMANDS) or COMMANDS)


def _say(form: str, message: Any) -> None:
    from gaintree.model.formatting import printable

    text = "\n".join(map(printable, str(message).split("\n")))
    print(_(form).format(message=text), file=sys.stderr)


def _unwind_when_stopped() -> None:
    """By default these signals end the process at once, which leaves its temporary files."""

    def stop(number: int, frame: object) -> None:
        sys.exit(128 + number)

    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores SIGHUP
            signal.signal(number, stop)


def main(arguments: list[str] | None = None) -> None:
    run("gaintree", _app_for, arguments)


def run(program: str, app_for: _AppFor, arguments: list[str] | None) -> None:
    """Run a command line in the language asked for, with its notes and errors as plain lines."""
    if arguments is None:  # the process is ours, and short: few objects will ever be garbage
        arguments = sys.argv[1:]
        gc.set_threshold(200_000, 50, 50)
        atexit.register(gc.freeze)
        _unwind_when_stopped()
        import_module("numpy")  # deep inside other imports, it can take three times as long
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # what goes to a file is UTF-8, whatever the locale
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    arguments, asked = _without_lang(arguments)
    with speaking(language_named(asked or "") or current_language()):
        _run(program, app_for, arguments, asked)


def _without_lang(arguments: list[str]) -> tuple[list[str], str | None]:
    """The other arguments, and the last `--lang`, which must be known before any are parsed."""
    kept, asked, rest = [], None, iter(arguments)
    for argument in map(with_plain_flag, rest):
        if argument == "--":
            kept += [argument, *rest]
        elif argument == "--lang":
            asked = next(rest, "")
        elif argument.startswith("--lang="):
            asked = argument.removeprefix("--lang=")
        else:
            kept.append(argument)
    return kept, asked


def _run(program: str, app_for: _AppFor, arguments: list[str], lang: str | None) -> None:
    try:
        language("--lang", lang)
        with warnings.catch_warnings():
            warnings.simplefilter("always", GaintreeWarning)
            warnings.showwarning = lambda message, *args, **kwargs: _say(_NOTE, message)
            try:
                app_for(arguments)(arguments, prog_name=program)
            finally:
                sys.stdout.flush()
    except GaintreeError as error:
        _say(_ERROR, error)
        sys.exit(_FAILED if is_machine_failure(error) else _BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(_PIPE_CLOSED)
    except (OSError, MemoryError) as error:
        _say(
            _ERROR,
            str(error)
            or _("There is not enough memory. Use --memory-limit to read the table in parts."),
        )
        sys.exit(_FAILED)
