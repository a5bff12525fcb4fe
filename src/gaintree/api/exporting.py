"""A model as text, a picture or code."""

from typing import Any, Literal, Unpack, overload

from gaintree.api.formats import exported, format_named
from gaintree.api.model import AnyModel, model_from
from gaintree.api.option_help import documenting, export_options
from gaintree.files import FilePath, output_file
from gaintree.options.exports import (
    COptions,
    JavaScriptOptions,
    MarkdownOptions,
    PictureOptions,
    PNGOptions,
    SQLOptions,
    TextOptions,
)
from gaintree.table import refuse_inputs


@overload
def export(
    model: AnyModel,
    format: Literal["text"],
    path: FilePath | None = None,
    **options: Unpack[TextOptions],
) -> str: ...
@overload
def export(
    model: AnyModel,
    format: Literal["markdown"],
    path: FilePath | None = None,
    **options: Unpack[MarkdownOptions],
) -> str: ...
@overload
def export(
    model: AnyModel,
    format: Literal["dot", "mermaid", "svg"],
    path: FilePath | None = None,
    **options: Unpack[PictureOptions],
) -> str: ...
@overload
def export(
    model: AnyModel,
    format: Literal["png"],
    path: FilePath | None = None,
    **options: Unpack[PNGOptions],
) -> bytes: ...
@overload
def export(
    model: AnyModel,
    format: Literal["pdf"],
    path: FilePath | None = None,
    **options: Unpack[PictureOptions],
) -> bytes: ...
@overload
def export(
    model: AnyModel,
    format: Literal["sql"],
    path: FilePath | None = None,
    **options: Unpack[SQLOptions],
) -> str: ...
@overload
def export(
    model: AnyModel, format: Literal["python", "pmml"], path: FilePath | None = None
) -> str: ...
@overload
def export(
    model: AnyModel,
    format: Literal["javascript"],
    path: FilePath | None = None,
    **options: Unpack[JavaScriptOptions],
) -> str: ...
@overload
def export(
    model: AnyModel, format: Literal["c"], path: FilePath | None = None, **options: Unpack[COptions]
) -> str: ...
@overload
def export(model: AnyModel, format: Literal["onnx"], path: FilePath | None = None) -> bytes: ...
@documenting(export_options())
def export(
    model: AnyModel, format: str, path: FilePath | None = None, **options: Any
) -> str | bytes:
    """Export a model as text, a picture, or code that makes the same predictions.

    Parameters
    ----------
    model : Model, fitted estimator, str or Path
        The model, or the path of a saved one.
    format : str
        text, markdown, dot, mermaid, svg, png, pdf, sql, python, javascript, c, onnx or pmml.
    path : str or Path, optional
        A file to write the result to as well. If writing fails, an existing file is left intact.
        A suffix that names another format is refused.
    **options
        The format's options, such as `max_depth` for a picture or `dialect` for sql.
        `help(gaintree.export)` defines them all.

    Returns
    -------
    str or bytes
        Bytes for png, pdf and onnx, and text for the other formats.

    Examples
    --------
    >>> import gaintree as gt
    >>> query = export(gt.fit(gt.example("weather")), "sql", dialect="postgres", table="days")
    """
    if path is not None:
        refuse_inputs(output_file(path), [model])
    return exported(model_from(model, "export").fitted, format_named(format), options, path)
