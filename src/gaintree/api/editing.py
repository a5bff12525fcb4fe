"""Shaping a tree by hand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from os import PathLike
from typing import Any, Self, Unpack

import numpy as np

from gaintree.api.model import AnyModel, Model, model_from
from gaintree.api.options import with_validation
from gaintree.document import Listing, to_html
from gaintree.editing import edits
from gaintree.editing.candidates import CATEGORIES_NAMED, Candidates, Preview
from gaintree.editing.scores import Scores
from gaintree.editing.script import Call, script_of
from gaintree.editing.splits import Split, stated_split, typed_quantity
from gaintree.editing.start import settings_below, start_of
from gaintree.errors import GaintreeError, notices_once, notify
from gaintree.exports.text import printed
from gaintree.language import ENGLISH, _, speaking
from gaintree.learn.checks.leakage import find_leaks
from gaintree.learn.checks.safeguards import ranged_columns, values_for_ranges, with_safeguards
from gaintree.learn.refreshing import with_monotone_cautions
from gaintree.learn.rows.repeats import counts_observations
from gaintree.learn.rows.weights import class_code
from gaintree.learn.training import LARGEST_TARGET
from gaintree.model.fitted import Fitted
from gaintree.model.learners import Algorithm
from gaintree.model.schema import Schema
from gaintree.model.text.labels import branch_texts
from gaintree.options.calls import GrowOptions, InMemoryOptions
from gaintree.options.checks import is_sequence, is_whole_number, one_or_several
from gaintree.options.reading import PerRow
from gaintree.table.messages import quoted
from gaintree.table.names import Finder
from gaintree.threads import asking_for


@dataclass(frozen=True, eq=False)
class _Step:
    fitted: Fitted
    call: Call
    split_node: int | None = None
    """The node whose split it made or changed."""


class Editor:
    """A tree that is being edited by hand, as returned by `edit`.

    Print the editor to see the tree with its node numbers, which are those of `model.to_dict()`.
    An edit may renumber the nodes that come after the edited one. Each edit returns the editor, so
    calls can be chained. An edit that raises an error changes nothing.
    """

    def __init__(
        self, data: Any, target: Any, model: Any, holdout: Any, options: Mapping[str, Any]
    ) -> None:
        first = None if model is None else model_from(model, "edit").fitted
        with notices_once(), asking_for(options.get("n_jobs")):
            self._start = start_of(data, target, first, holdout, with_validation(data, options))
        self.rows = rows = self._start.rows
        self._unfiled = None if isinstance(model, str | PathLike) else first
        named = {"target": target, "model": self._unfiled or model}
        named["holdout"] = 0 if holdout is None else holdout
        opening = Call("gt.edit", {"data": data}, {**named, **options})
        fitted = replace(self._start.fitted, has_counts=counts_observations(rows.own))
        self._steps, self._undone = [_Step(fitted, opening)], list[_Step]()
        self._finder = Finder([column.name for column in fitted.schema.columns])
        self._leaks = cache(lambda suspects: find_leaks(rows.own, suspects))
        self._values = cache(lambda index: values_for_ranges(rows.own.cells, [index])[index])
        self._searched: dict[int, Candidates] = {}

    @property
    def _fitted(self) -> Fitted:
        return self._steps[-1].fitted

    @cached_property
    def model(self) -> Model:
        """The current tree, with counts from the training rows. Later edits do not change it."""
        values = {index: self._values(index) for index in ranged_columns(self._fitted)}
        fitted = with_safeguards(self._fitted, lambda each: [*self._leaks(tuple(each))], values)
        return Model(with_monotone_cautions(fitted), self.rows.settings.options["n_jobs"])

    @cached_property
    def scores(self) -> Scores:
        """The current tree's scores on the training rows and on the held-out rows."""
        return Scores(self.model.predictor, self.rows.own, self.rows.held_out)

    @property
    def n_edits(self) -> int:
        """The number of edits that `undo` can take back."""
        return len(self._steps) - 1

    @property
    def n_undone(self) -> int:
        """The number of undone edits that `redo` can apply again."""
        return len(self._undone)

    def candidates(self, node: int = 0) -> Candidates:
        """Return each column's best split of a node's training rows, highest gain first."""
        node, barred = self._node(node), self._start.barred
        if node not in self._searched:
            columns = range(len(self._fitted.schema.columns))
            allowed = [index for index in columns if index not in barred] if barred else None
            self._searched[node] = Candidates(self.rows, self._fitted.tree, node, allowed)
        return self._searched[node]

    def split(
        self, node: int, column: str, at: Any = None, *, missing: int | str | None = None
    ) -> Self:
        """Split a leaf, or change a split and keep whatever still applies of its subtrees.

        Parameters
        ----------
        node : int
            The node's number.
        column : str
            The column to split on.
        at : number, list or "missing", optional
            Where to split: a threshold, which the first branch includes; or a list of categories
            for each branch, in which None stands for missing. Categories that are not named share
            one more branch. "missing" separates the missing values from the rest. By default, the
            best split.
        missing : int, "own" or "blend", optional
            Where missing values go, as for `send_missing`. By default the learner decides.
        """
        node, at = self._node(node), _listed(at)
        split = self._stated(node, column, at, missing)
        name = self._fitted.schema.columns[split.column].name
        call = Call("editor.split", {"node": node, "column": name}, {"at": at, "missing": missing})
        return self._edit(lambda: edits.resplit(self.rows, self._fitted, node, split), call, node)

    def preview(
        self, node: int, column: str, at: Any = None, *, missing: int | str | None = None
    ) -> Preview:
        """Return the branches and the gain that `split` would give, without changing the tree."""
        node = self._node(node)
        return Preview(
            self.rows, self._fitted, node, self._stated(node, column, _listed(at), missing)
        )

    def _stated(self, node: int, column: str, at: Any, missing: int | str | None) -> Split:
        index, tree = self._finder.find(column, "split"), self._fitted.tree
        edits.refuse_empty(tree, node)
        tested = self._fitted.schema.columns[index]
        if at is None:
            split = self._best(node, index)
        else:
            values = self.rows.reach(tree, node).of(self.rows.own.cells.columns[index])
            split = stated_split(index, tested, at, values)
        moves_threshold = at is not None and tree.column[node] == index and not split.groups
        if missing is not None:
            split = split.sending_missing(missing)
        elif moves_threshold and split.missing_to is None and tree.saw_missing[node]:
            split = replace(split, missing_to=Split.at(tree, node).missing_to, saw_missing=True)
        return split

    def _best(self, node: int, index: int) -> Split:
        found = self._searched.get(node)
        if found is None or index in self._start.barred:
            found = Candidates(self.rows, self._fitted.tree, node, [index])
        if split := found.split_on(index):
            return split
        raise GaintreeError(
            _(
                "{column} has no best split at node {node}: the rows there all have the same "
                "target or the same value in that column, or are too few. To split them anyway, "
                "give `at`."
            ).format(column=quoted(self._fitted.schema.columns[index].name), node=node)
        )

    def send_missing(self, node: int, branch: int | str) -> Self:
        """Choose where a split sends missing values.

        Parameters
        ----------
        node : int
            The node's number.
        branch : int, "own" or "blend"
            A branch's number, counted from 0; "own" for a branch of their own; or "blend" to send
            them down all branches, as C4.5 does.
        """
        node, tree = self._node(node), self._fitted.tree
        if not tree.n_children[node]:
            raise GaintreeError(_("Node {node} is a leaf, so split it first.").format(node=node))
        split = Split.at(tree, node).sending_missing(branch)
        call = Call("editor.send_missing", {"node": node, "branch": branch}, {})
        return self._edit(lambda: edits.resplit(self.rows, self._fitted, node, split), call)

    def prune(self, node: int) -> Self:
        """Turn a node into a leaf, removing its subtree."""
        node = self._node(node)
        call = Call("editor.prune", {"node": node}, {})
        return self._edit(lambda: edits.pruned(self._fitted, node), call)

    def grow(self, node: int = 0, **options: Unpack[GrowOptions]) -> Self:
        """Replace everything below a node with a subtree that the learner grows from its rows.

        Parameters
        ----------
        node : int
            The node's number.
        **options
            `algorithm`, `ignore` and the learner's options, as for `gaintree.fit`. They add to
            those given to `edit`. Here `max_depth` and `max_leaves` limit the subtree.
        """
        node, given = self._node(node), dict[str, Any](options)
        ignored = _listed(given.pop("ignore", None))
        named = one_or_several(ignored)
        barred = self._start.barred | {self._finder.find(name, "ignore") for name in named}
        settings = settings_below(self._start, self._fitted, node, with_validation(None, given))
        call = Call("editor.grow", {"node": node}, {**given, "ignore": ignored})
        return self._edit(
            lambda: edits.grown(self.rows, self._fitted, node, settings, barred), call
        )

    def answer(self, node: int, label: Any) -> Self:
        """Set a leaf's prediction to a class or a number; None restores the learned one.

        The leaf's counts and rates do not change.
        """
        node, schema = self._node(node), self._fitted.schema
        if self._fitted.tree.n_children[node]:
            message = _(
                "Node {node} is not a leaf. Only a leaf's prediction can be set, so prune it first."
            )
            raise GaintreeError(message.format(node=node))
        if is_sequence(label) or isinstance(label, Mapping):
            raise GaintreeError(
                _("A prediction must be one value; got {given}.").format(given=quoted(label))
            )
        answer = None
        if label is not None:
            as_class = partial(class_code, schema, option="answer")
            answer = schema.target_kind.encode(label, as_class, partial(_as_number, schema))
        call = Call("editor.answer", {"node": node, "label": label}, {})
        return self._edit(lambda: edits.answered(self.rows, self._fitted, node, answer), call)

    def undo(self) -> Self:
        """Undo the last edit."""
        if not self.n_edits:
            raise GaintreeError(_("There is no edit to undo."))
        self._undone.append(self._steps.pop())
        return self._changed()

    def redo(self) -> Self:
        """Apply the last undone edit again."""
        if not self._undone:
            raise GaintreeError(_("There is no edit to redo."))
        self._steps.append(self._undone.pop())
        return self._changed()

    def script(self) -> str:
        """Return Python code that repeats the edits, and defines `editor` and `model`.

        A table that was given in memory appears as a variable, such as `data`.
        """

        def remark(step: _Step) -> str:
            if step.split_node is None:
                return ""
            return branch_texts(step.fitted, step.split_node, max_categories=CATEGORIES_NAMED)[0]

        with speaking(ENGLISH):
            made = [(step.call, remark(step)) for step in self._steps[1:]]
        return script_of(self._steps[0].call, self._unfiled, made)

    def _node(self, node: Any) -> int:
        count = self._fitted.tree.n_nodes
        if not is_whole_number(node, 0) or int(node) >= count:
            message = _("There is no node {node}: the nodes are numbered from 0 to {last}.")
            raise GaintreeError(message.format(node=quoted(node), last=count - 1))
        return int(node)

    def _edit(self, make: Callable[[], Fitted], call: Call, split_node: int | None = None) -> Self:
        with notices_once():  # said before the edit stands, in case warnings are errors
            fitted = replace(make(), is_edited=True)
            broken = edits.breach_texts(fitted)
            for index in broken.keys() - (edits.breach_texts(self._fitted) if broken else ()):
                notify(broken[index])
        self._steps.append(_Step(fitted, call, split_node))
        self._undone.clear()
        return self._changed()

    def _changed(self) -> Self:
        self._searched.clear()
        for name in ("model", "scores"):
            vars(self).pop(name, None)
        return self

    def __copy__(self) -> Self:
        """An editor of the same rows and history, whose later edits are its own."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._steps, twin._undone, twin._searched = [*self._steps], [*self._undone], {}
        return twin

    def __repr__(self) -> str:
        return f"{printed(self.model.fitted, max_lines=200, numbered=True)}\n\n{self.scores}"

    def _repr_html_(self) -> str:
        from gaintree.exports.pictures.formats import as_svg

        lines = printed(self.model.fitted, max_lines=200, numbered=True).split("\n")
        picture = as_svg(self.model.fitted)
        picture = f'<div style="overflow-x:auto">{picture[picture.index("<svg") :]}</div>'
        return picture + to_html([Listing(lines), self.scores.grid()])


def _listed(given: Any) -> Any:
    """Iterables as lists, since they are read twice: for the edit, and for its script."""
    if isinstance(given, str | bytes | Mapping) or not hasattr(given, "__iter__"):
        return given
    return given if getattr(given, "ndim", 1) == 0 else [_listed(item) for item in given]


def _as_number(schema: Schema, label: Any) -> float:
    number = float(typed_quantity(label, schema.target))
    if not abs(number) <= LARGEST_TARGET:
        message = _("The prediction must be a number; got {given}.")
        raise GaintreeError(message.format(given=quoted(label)))
    schema.target_kind.check(
        np.array([number]), quoted(schema.target.name), lambda _row: "`answer`"
    )
    return number


def edit(
    data: Any,
    target: PerRow | None = None,
    model: AnyModel | None = None,
    holdout: Any = 0.25,
    *,
    algorithm: Algorithm | None = None,
    **options: Unpack[InMemoryOptions],
) -> Editor:
    """Start editing a tree by hand.

    Parameters
    ----------
    data, target
        As for `gaintree.fit`.
    model : Model, fitted estimator, str or Path, optional
        The tree to start from, with its learner and options. By default, a single leaf.
    holdout : float or table
        The rows to score the tree on: a fraction of `data` to hold out, another table, or 0 for
        none.
    algorithm : {"compact", "id3", "c45", "cart"}, optional
        The learner that `candidates` and `grow` use. By default that of `model`, or "compact".
    **options
        Any option of `gaintree.fit`, except those for large tables. The learner's options apply
        to `candidates` and `grow`.

    Examples
    --------
    >>> editor = edit("example:weather", "play", holdout=0, algorithm="id3")
    >>> editor.candidates(0)[0].column
    'outlook'
    >>> editor.split(0, "outlook").split(3, "humidity", at=80).model.n_leaves
    4
    """
    return Editor(data, target, model, holdout, {"algorithm": algorithm, **options})
