"""gaintree edit"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gaintree.api.option_help import learner_options
from gaintree.cli.options import (
    Data,
    Target,
    algorithm_flag,
    choice_of,
    output_flag,
    with_options,
)
from gaintree.cli.output import check_output, tell, tell_written
from gaintree.errors import GaintreeError
from gaintree.language import N_, _
from gaintree.model.learners import LEARNERS
from gaintree.options.reading import COLUMN_OPTIONS, FILE_OPTIONS

if TYPE_CHECKING:
    from gaintree.api.editing import Editor
    from gaintree.serving.output import OutputFile
    from gaintree.serving.session import Session

_OF_TREES = {name: each for name, each in LEARNERS.items() if not each.is_rule_list}


@with_options(COLUMN_OPTIONS, learner_options(_OF_TREES.values()), FILE_OPTIONS)
def edit(
    data: Data,
    target: Target = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help=N_("Start from this saved tree.")),
    ] = None,
    output: Annotated[
        str | None,
        output_flag(
            "MODEL.json",
            N_(
                "Save the tree here after each edit. If the file already has an edited tree, "
                "continue with it."
            ),
        ),
    ] = None,
    algorithm: Annotated[str | None, algorithm_flag(choice_of(_OF_TREES))] = None,
    holdout: Annotated[
        str,
        typer.Option(
            metavar="SHARE|DATA",
            help=N_(
                "Held-out rows for scoring: a fraction of the table, another table, or 0 for none."
            ),
        ),
    ] = "0.25",
    port: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=0,
            max=65_535,
            help=N_("The port to serve the editor on. [default: any free port]"),
            show_default=False,
        ),
    ] = 0,
    browser: Annotated[
        bool,
        typer.Option(
            "--browser/--no-browser",
            help=N_("Open the editor in a browser, or only print its address."),
        ),
    ] = True,
    **options: Any,
) -> None:
    """Edit a tree by hand in the browser. Ctrl-C quits, and prints a script of the edits.

    \b
    Examples:
      gaintree edit example:penguins -o policy.json
      gaintree edit example:penguins --model penguins.json -o adjusted.json
    """
    from gaintree.api import editing
    from gaintree.files import check_suffix
    from gaintree.serving.output import OutputFile, locked
    from gaintree.serving.session import Session

    held_out: Any = holdout
    with suppress(ValueError):
        held_out = float(holdout)
    path = None
    if output is not None:
        path = check_output(output, [data, holdout, options.get("validation")])
        check_suffix(path, [".json"])
    options["algorithm"] = algorithm

    def editor_from(start: Any) -> "Editor":
        return editing.edit(data, target, start, held_out, **options)

    with locked(path):
        file = OutputFile(path) if path else None
        editor = _resumed(file, model, editor_from) if file and file.content else editor_from(model)
        _serve(Session(editor, file), port, browser)


def _resumed(
    file: "OutputFile", model: str | None, editor_from: Callable[[Any], "Editor"]
) -> "Editor":
    """The editor for an output that is not empty: it goes on from that file, or loses nothing.

    A model that is about to be overwritten is passed as an object, so that the script contains it.
    """
    from gaintree.api.model import load
    from gaintree.model.formatting import printable
    from gaintree.model.storage.saving import dumps

    name = printable(str(file.path))
    try:
        earlier = load(file.path)
    except GaintreeError as error:
        message = _("{error} The editor will not overwrite that file; choose another output.")
        raise GaintreeError(message.format(error=error)) from error
    if model and Path(model).expanduser().resolve() == file.path.resolve():
        return editor_from(earlier)
    if earlier.fitted.is_edited:
        message = _("Continuing with the edited tree in {output}.")
        if model:
            message += _(" To start from --model again, choose another output.")
        tell(message.format(output=name))
        return editor_from(earlier)
    editor = editor_from(model)
    # A run that ended without an edit left a single leaf, or the tree that it started from.
    if earlier.used_columns and dumps(editor.model.fitted) != file.content:
        raise GaintreeError(
            _(
                "{output} contains a model that the first edit would overwrite. Choose another "
                "output or, to edit that model in place, also give it as --model."
            ).format(output=name)
        )
    return editor


def _serve(session: "Session", port: int, browser: bool) -> None:
    import webbrowser

    from gaintree.serving.server import Server

    server, file = Server(session, port), session.output
    if file and not file.path.exists():  # which shows at once that it can be written
        file.save(session.editor.model)
    try:
        print(server.address, flush=True)
        tell(_("The editor is running at the address above. Press Ctrl-C to stop it."))
        if browser:  # opening may last as long as the browser does
            Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.run()
    except KeyboardInterrupt:
        pass
    finally:
        if session.editor.n_edits:
            tell("\n" + _("This script repeats the edits:"))
            print(session.editor.script(), flush=True)
            if file:
                tell_written(str(file.path))
