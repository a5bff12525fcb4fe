"""Printing results, and writing them to files."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaintree.errors import GaintreeError
from gaintree.files import check_suffix, output_file, write_file
from gaintree.language import _, both, either
from gaintree.options.exports import SUFFIXES

if TYPE_CHECKING:
    from gaintree.api.model import Model

_FORMS = {".txt": "text", ".md": "markdown", ".html": "html", ".json": "json", ".csv": "csv"}
_FOR_EXCEL = "\ufeff"  # by which it knows UTF-8


class Output:
    """Where a result goes and in what form, checked before the work."""

    def __init__(self, path: str | None, inputs: Iterable[Any], **flags: bool) -> None:
        asked = [name for name, is_set in flags.items() if is_set]
        if len(asked) > 1:
            raise GaintreeError(
                _("Give only one of {flags}.").format(flags=both(f"--{name}" for name in asked))
            )
        self._path, self._form = None if path == "-" else path, asked[0] if asked else "text"
        if self._path is None:
            return
        check_output(self._path, inputs)
        forms = {end: form for end, form in _FORMS.items() if form != "csv" or form in flags}
        if asked:
            check_suffix(self._path, [end for end, form in forms.items() if form == self._form])
        elif suffix := Path(self._path).suffix.lower():
            if suffix not in forms:
                message = _("This result can be written as {suffixes}, but not as {suffix}.")
                raise GaintreeError(message.format(suffixes=either(forms), suffix=suffix))
            self._form = forms[suffix]

    def write(self, result: Any) -> None:
        from gaintree.table.io.writers import for_terminal

        if self._form == "json":
            records = result.to_dicts() if hasattr(result, "to_dicts") else result.to_dict()
            text = _json_text(records) + "\n"
        elif self._form == "csv":
            text = _FOR_EXCEL * bool(self._path or not sys.stdout.isatty()) + result.to_csv()
        else:
            text = f"{result}\n" if self._form == "text" else getattr(result, f"to_{self._form}")()
        if self._path is None:
            print(for_terminal(text), end="")
        else:
            write_file(self._path, text)
            tell_written(self._path)


class ModelOutput:
    """The files that a new model is saved to, checked before the work, and how it is printed.

    A file gets text, a picture or code if its suffix names such a format, and otherwise the model.
    """

    def __init__(self, paths: list[str] | None, inputs: list[Any], as_json: bool) -> None:
        self._paths, self._as_json = paths or [], as_json
        for path in self._paths:
            check_output(path, inputs)
            if export_format(path) is None:
                advice = _(" For text, a picture or code, use {suffixes}.")
                suffixes = either(f".{suffix}" for suffix in SUFFIXES)
                check_suffix(path, [".json"], advice.format(suffixes=suffixes))

    def write(self, model: "Model", describe: Callable[[], str]) -> None:
        """Save the model, and then print it as JSON or as the text that `describe` returns."""
        for path in self._paths:
            _save_model(model, path)
        print(_json_text(model.to_dict()) if self._as_json else describe())
        for path in self._paths:
            tell_written(path)


def check_output(path: str, inputs: Iterable[Any]) -> Path:
    """The file to write. It is an error if that cannot be written, or is one of the inputs."""
    from gaintree.table import refuse_inputs

    file = output_file(path)
    refuse_inputs(file, inputs)
    return file


def export_format(path: str) -> str | None:
    """The export format that a path's suffix names, if it names one."""
    return SUFFIXES.get(Path(path).suffix[1:].lower())


def _save_model(model: "Model", path: str) -> None:
    from gaintree.api.exporting import exported
    from gaintree.exports.text import as_text

    if (format := export_format(path)) == "text":
        write_file(path, as_text(model.fitted) + "\n")
    elif format:
        write_file(path, exported(model.fitted, format, {}))
    else:
        model.save(path)


def print_json(value: Any) -> None:
    print(_json_text(value))


def _json_text(value: Any) -> str:
    """One line, with any character that could drive a terminal escaped."""
    try:
        text = json.dumps(value, ensure_ascii=False)
    except RecursionError:
        text = "".join(_deep_json(value))
    if not text.isprintable():
        text = "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
    return text


def _deep_json(value: Any) -> Iterator[str]:
    """The same text without recursion, for a tree that is hundreds deep."""
    todo: list[tuple[str, Any]] = [("", value)]
    closing = object()
    while todo:
        prefix, item = todo.pop()
        yield prefix
        if isinstance(item, dict | list):
            is_dict = isinstance(item, dict)
            keys = [json.dumps(k, ensure_ascii=False) + ": " for k in item] if is_dict else None
            members = enumerate(item.values() if isinstance(item, dict) else item)
            parts = [((", " if i else "") + (keys[i] if keys else ""), v) for i, v in members]
            todo += [("}" if is_dict else "]", closing), *reversed(parts)]
            yield "{" if is_dict else "["
        elif item is not closing:
            yield json.dumps(item, ensure_ascii=False)


def tell_written(path: str) -> None:
    from gaintree.model.formatting import printable

    tell(_("Saved to {output}").format(output=printable(path)))


def tell(message: str) -> None:
    """A remark that is no part of the result."""
    sys.stdout.flush()
    print(message, file=sys.stderr)
