"""Finding an export format by its name and running it, for `export` and `Model.export`."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, Literal

from gaintree.errors import GaintreeError, did_you_mean, held_notices, notices_once
from gaintree.files import FilePath, check_suffix, output_file, write_file
from gaintree.language import ENGLISH, _, current_language, language_held, speaking
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import join_names
from gaintree.options.checks import refuse_unknown
from gaintree.options.description import completed, described
from gaintree.options.exports import FORMATS, SUFFIXES

TextFormat = Literal[
    "text", "markdown", "dot", "mermaid", "svg", "sql", "python", "javascript", "c", "pmml"
]
"""The formats that give text. The others give bytes."""


def exported(
    fitted: Fitted, name: str, options: Mapping[str, Any], path: FilePath | None = None
) -> str | bytes:
    """The model in the format of this name. It is also written to `path`, if that is given."""
    if path is None:
        return _content(fitted, name, options)
    output_file(path)
    check_suffix(path, [f".{suffix}" for suffix in FORMATS[name].suffixes])
    content = _content(fitted, name, options)
    write_file(path, content)
    return content


def _content(fitted: Fitted, name: str, options: Mapping[str, Any]) -> str | bytes:
    format, known = FORMATS[name], described(FORMATS[name].options)
    given = {option: value for option, value in options.items() if value is not None}
    advice = (
        _(" Its options are {names}.").format(names=join_names(known))
        if known
        else _(" It takes no options.")
    )
    refuse_unknown(given, known, owner=_("The {format} export").format(format=name), advice=advice)
    write = getattr(import_module(f"gaintree.exports.{format.module}"), f"as_{name}")
    with notices_once(), language_held():
        job = partial(write, fitted, **completed(given, known))
        if not format.is_code:
            return job()
        content = _in_english(job)
        from gaintree.exports.unread_forms import notify_unread_forms

        notify_unread_forms(fitted, name)
    return content


def _in_english(write: Callable[[], str | bytes]) -> str | bytes:
    """Code is the same in every language, while its errors and notices are in the reader's."""
    if current_language() == ENGLISH:
        return write()
    with suppress(GaintreeError), speaking(ENGLISH), held_notices() as held:
        content = write()
        if not held:
            return content
    write()  # for what it has to say
    return content


def format_named(format: object) -> str:
    """A format's own name, given that or its files' suffix."""
    name = str(format).lower()
    name = SUFFIXES.get(name, name)
    if name not in FORMATS:
        raise GaintreeError(
            _("There is no export format {format!r}.{hint} The formats are {names}.").format(
                format=format, hint=did_you_mean(format, FORMATS), names=join_names(FORMATS)
            )
        )
    return name
