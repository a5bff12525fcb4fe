"""gaintree edit"""

from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Annotated, Any

import typer

from gaintree.cli.options import Data, Target, choice_of, learner_options, with_options
from gaintree.cli.output import tell, tell_written
from gaintree.errors import GaintreeError
from gaintree.language import N_, _
from gaintree.model.learners import LEARNERS
from gaintree.options.reading import COLUMN_OPTIONS, FILE_OPTIONS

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
        typer.Option(
            "-o",
            "--output",
            metavar="MODEL.json",
            help=N_("Save the tree here after each edit. An edited tree there is taken up again."),
        ),
    ] = None,
    algorithm: Annotated[
        str | None, typer.Option("-a", "--algorithm", metavar="NAME", help=choice_of(_OF_TREES))
    ] = None,
    holdout: Annotated[
        str,
        typer.Option(
            metavar="SHARE|DATA",
            help=N_("The rows to score on: a share, another table, or 0 for none."),
        ),
    ] = "0.25",
    port: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=0,
            max=65_535,
            help=N_("The port. [default: a free one]"),
            show_default=False,
        ),
    ] = 0,
    browser: Annotated[
        bool,
        typer.Option(
            "--browser/--no-browser", help=N_("Open the page, or only print its address.")
        ),
    ] = True,
    **options: Any,
) -> None:
    """Shape a tree by hand in the browser. Ctrl-C ends it, and prints a script of the edits.

    \b
    Examples:
      gaintree edit example:penguins -o policy.json
      gaintree edit example:penguins --model penguins.json -o adjusted.json
    """
    import webbrowser

    from gaintree.api import editing
    from gaintree.files import output_file
    from gaintree.serving.server import Server
    from gaintree.serving.session import Session
    from gaintree.table import refuse_inputs

    held_out: Any = holdout
    with suppress(ValueError):
        held_out = float(holdout)
    file = None if output is None else output_file(output)
    if file:
        refuse_inputs(file, [data, holdout, options.get("validation")])
    options["algorithm"] = algorithm
    editor = editing.edit(data, target, _start(model, file), held_out, **options)
    session = Session(editor, file)
    server = Server(session, port)
    if file and not file.exists():  # which shows at once that it can be written
        editor.model.save(file)
    try:
        print(server.address, flush=True)
        tell(_("The editor is at that address. Ctrl-C ends it."))
        if browser:  # opening may last as long as the browser does
            Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.run()
    except KeyboardInterrupt:
        pass
    finally:
        if session.editor.n_edits:
            tell("\n" + _("This script repeats the edits:"))
            print(session.editor.script(), flush=True)
            if output:
                tell_written(output)


def _start(model: str | None, output: Path | None) -> Any:
    """A model that is about to be overwritten is passed whole, so that the script holds it."""
    from gaintree.api.model import load
    from gaintree.model.wording import printable

    earlier = None
    if output and output.is_file():
        with suppress(GaintreeError):
            earlier = load(output)
    if not (output and earlier):
        return model
    if model and Path(model).expanduser().resolve() == output.resolve():
        return earlier
    if not earlier.fitted.is_edited:
        return model
    name = printable(str(output))
    if model:
        raise GaintreeError(
            _(
                "{output} holds edits that this would overwrite. Leave out --model to go on with "
                "them, or choose another output."
            ).format(output=name)
        )
    tell(_("Going on with the edited tree in {output}.").format(output=name))
    return earlier
