"""One person's work in the page: the editor as it stands, and the file that it is kept in."""

from copy import copy
from dataclasses import replace
from typing import Any

from gaintree.api.editing import Editor
from gaintree.api.exporting import exported
from gaintree.errors import GaintreeError, held_notices
from gaintree.language import _
from gaintree.model.formatting import show
from gaintree.model.storage.saving import dumps
from gaintree.options.description import described
from gaintree.options.exports import SQLOptions
from gaintree.reporting.summary import subject_text
from gaintree.reporting.template import filled
from gaintree.serving import views
from gaintree.serving.output import OutputFile
from gaintree.serving.requests import Request, lacking
from gaintree.serving.views import View


class Stale(GaintreeError):
    """The page that asks shows an earlier tree, whose nodes may have had other numbers."""


def _content(editor: Editor) -> bytes:
    """The model as it is saved, whether or not it has been marked as edited yet."""
    return dumps(replace(editor.model.fitted, is_edited=True))


class Session:
    def __init__(self, editor: Editor, output: OutputFile | None) -> None:
        self.editor, self.output = editor, output
        self._view = views.tree_view(editor) | {"version": 0}

    def page(self) -> str:
        target = subject_text(self.editor.model.fitted)
        return filled(
            "editor.html.jinja",
            ["editor.css", "print.css"],
            ["print.js", "server.js", "chart.js", "keys.js", "editor.js"],
            self._view,
            summary={"title": _("Editing a tree for {target}").format(target=target)},
            legend=[],
            output=self.output and show(str(self.output.path)),
            dialects=described(SQLOptions)["dialect"].choices,
        )

    def state(self, body: Any) -> View:
        return self._view

    def _request(self, body: Any, editor: Editor) -> Request:
        request = Request(body, editor)
        if request.value("version", int) != self._view["version"]:
            raise Stale(
                _("The tree was changed in another tab. This page now shows the latest version.")
            )
        return request

    def edit(self, body: Any) -> View:
        """Made on a copy, which takes the editor's place only once it is drawn and saved."""
        editor = copy(self.editor)
        with held_notices() as notices:
            self._request(body, editor).apply()
            if _content(editor) == _content(self.editor):  # so it is not a step to undo
                return self._view | {"notices": [*notices, _("That changes nothing in the tree.")]}
            view = views.tree_view(editor)
            view["version"] = self._view["version"] + 1
        if self.output:
            self.output.save(editor.model)
        self.editor, self._view = editor, view
        return view | {"notices": [each for each in notices if each not in view["cautions"]]}

    def candidates(self, body: Any) -> View:
        return views.candidates_view(self.editor, self._request(body, self.editor).node)

    def preview(self, body: Any) -> View:
        return views.preview_view(self.editor.preview(**self._request(body, self.editor).split()))

    def profile(self, body: Any) -> View:
        request = self._request(body, self.editor)
        asked = self.editor.preview(**request.split()).split if request.has_cut else None
        wants_best = bool(request.value("best", bool, is_optional=True))
        return views.profile_view(self.editor, request.node, request.column, asked, wants_best)

    def download(self, body: Any) -> str | bytes:
        request, fitted = self._request(body, self.editor), self.editor.model.fitted
        kind = request.value("kind", str)
        if kind == "model":
            return dumps(fitted)
        if kind == "script":
            return self.editor.script()
        if kind == "sql":
            # Where a class is rare every leaf may predict the other, and only its rate differs.
            extras = {"node": True, "proba": bool(fitted.schema.classes)}
            return exported(fitted, "sql", {"dialect": request.value("dialect", str), **extras})
        if kind in ("svg", "png"):
            return exported(fitted, kind, {})
        raise lacking("kind")
