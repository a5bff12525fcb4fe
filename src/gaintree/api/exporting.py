"""A model as text, a picture or code."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, Literal, Unpack, overload

from gaintree.api.model import AnyModel, model_from
from gaintree.errors import GaintreeError, did_you_mean, held_notices, notices_once
from gaintree.language import ENGLISH, _, current_language, language_held, speaking
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import join_names
from gaintree.options.checks import refuse_unknown
from gaintree.options.description import completed, described
from gaintree.options.exports import (
    FORMATS,
    SUFFIXES,
    COptions,
    JavaScriptOptions,
    MarkdownOptions,
    PictureOptions,
    PNGOptions,
    SQLOptions,
    TextOptions,
)


@overload
def export(model: AnyModel, format: Literal["text"], **options: Unpack[TextOptions]) -> str: ...
@overload
def export(
    model: AnyModel, format: Literal["markdown"], **options: Unpack[MarkdownOptions]
) -> str: ...
@overload
def export(
    model: AnyModel,
    format: Literal["dot", "mermaid", "svg"],
    **options: Unpack[PictureOptions],
) -> str: ...
@overload
def export(model: AnyModel, format: Literal["png"], **options: Unpack[PNGOptions]) -> bytes: ...
@overload
def export(model: AnyModel, format: Literal["pdf"], **options: Unpack[PictureOptions]) -> bytes: ...
@overload
def export(model: AnyModel, format: Literal["sql"], **options: Unpack[SQLOptions]) -> str: ...
@overload
def export(model: AnyModel, format: Literal["python", "pmml"]) -> str: ...
@overload
def export(
    model: AnyModel,
    format: Literal["javascript"],
    **options: Unpack[JavaScriptOptions],
) -> str: ...
@overload
def export(model: AnyModel, format: Literal["c"], **options: Unpack[COptions]) -> str: ...
@overload
def export(model: AnyModel, format: Literal["onnx"]) -> bytes: ...
def export(model: AnyModel, format: str, **options: Any) -> str | bytes:
    """Write a model out as text, a picture, or code that gives the same answers.

    Parameters
    ----------
    model : Model, fitted estimator, or the path of a saved model
    format : str
        text, markdown, dot, mermaid, svg, png, pdf, sql, python, javascript, c, onnx or pmml.
    **options
        For sql: `dialect`, `table`, `proba`, `node`, `column`. For c: `prefix`. For text and
        markdown: `max_depth`. Those of the pictures are in docs/pictures.md.

    Returns
    -------
    str or bytes
        Bytes for png, pdf and onnx.

    Examples
    --------
    >>> import gaintree as gt
    >>> query = export(gt.fit(gt.example("weather")), "sql", dialect="postgres", table="days")
    """
    return exported(model_from(model, "export").fitted, format_named(format), options)


def exported(fitted: Fitted, name: str, options: Mapping[str, Any]) -> str | bytes:
    format, known = FORMATS[name], described(FORMATS[name].options)
    given = {option: value for option, value in options.items() if value is not None}
    advice = (
        _(" Its options are {names}.").format(names=join_names(known))
        if known
        else _(" It takes none.")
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
