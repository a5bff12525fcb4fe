"""A model as text, a picture or code."""

import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any

from gaintree.api.model import Model
from gaintree.errors import GaintreeError, did_you_mean, notices_once, notify
from gaintree.model.fitted import Fitted
from gaintree.table.messages import listed

_CODE = ("sql", "python", "javascript", "c", "onnx")
_LOCAL_WAYS = {"decimal", "date_order"}
# Each format is written by `as_<format>` in this module of gaintree.exports.
_MODULES = {
    "text": "text",
    "markdown": "markdown",
    **dict.fromkeys(("dot", "mermaid", "svg", "png", "pdf"), "pictures.formats"),
    "sql": "sql.query",
    **{name: f"code.{name}" for name in ("python", "javascript", "c")},
    "onnx": "onnx",
}
FORMATS = tuple(_MODULES)
SUFFIXES = {
    "txt": "text",
    "md": "markdown",
    "gv": "dot",
    "mmd": "mermaid",
    "py": "python",
    "js": "javascript",
    "mjs": "javascript",
    "h": "c",
    **{name: name for name in ("dot", "svg", "png", "pdf", "sql", "onnx")},
}


def export(model: Model, format: str, **options: Any) -> Any:
    """Write a model out as text, a picture, or code that gives the same answers.

    Parameters
    ----------
    model : Model
        From `fit` or `load`. A fitted scikit-learn estimator of this package serves too.
    format : str
        text, markdown, dot, mermaid, svg, png, pdf, sql, python, javascript, c or onnx.
    **options
        For sql: `dialect`, `table`, `proba`, `column`. For c: `prefix`. For text and markdown:
        `max_depth`. Those of the pictures are in docs/pictures.md.

    Returns
    -------
    str or bytes
        Bytes for png, pdf and onnx.

    Examples
    --------
    >>> import gaintree as gt
    >>> query = export(gt.fit(gt.example("weather")), "sql", dialect="postgres", table="days")
    """
    model = getattr(model, "model_", model)
    if not isinstance(model, Model):
        raise GaintreeError(
            f"export needs a model from gt.fit or gt.load, not a {type(model).__name__}."
        )
    name = format_named(format)
    write = getattr(import_module(f"gaintree.exports.{_MODULES[name]}"), f"as_{name}")
    given = {option: value for option, value in options.items() if value is not None}
    _check_options(name, write, given)
    with notices_once():
        content = write(model.fitted, **given)
        if name in _CODE:
            _notify_local_spellings(model.fitted)
    return content


def _notify_local_spellings(fitted: Fitted) -> None:
    columns = [fitted.schema.columns[index] for index in fitted.used_columns]
    local = [c.name for c in columns if c.kind != "category" and _LOCAL_WAYS & c.reading.keys()]
    if local:
        notify(
            f"In training, {listed(local)} had commas in numbers, or dates in a local order. "
            "Exported code does not read those: give it plain numbers and ISO dates."
        )


def format_named(format: object) -> str:
    """A format's own name, given that or its files' suffix."""
    name = str(format).lower()
    name = SUFFIXES.get(name, name)
    if name not in FORMATS:
        raise GaintreeError(
            f"There is no export format {format!r}.{did_you_mean(format, FORMATS)} "
            f"The formats are {', '.join(FORMATS)}."
        )
    return name


def _check_options(name: str, write: Callable[..., Any], given: dict[str, Any]) -> None:
    _, *parameters = inspect.signature(write).parameters.values()
    known = [parameter.name for parameter in parameters]
    is_open = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    for option, value in given.items():
        if option not in known and not is_open:
            raise GaintreeError(
                f"The {name} export has no option {option!r}.{did_you_mean(option, known)} "
                + (f"Its options are {', '.join(known)}." if known else "It takes none.")
            )
        is_count = hasattr(value, "__index__") and not isinstance(value, bool) and value >= 0
        if option in ("max_depth", "max_lines") and not is_count:
            raise GaintreeError(f"{option} must be a whole number, 0 or more; got {value!r}.")
