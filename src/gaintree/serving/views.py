"""An editor, as the data that its page draws. Every figure is worded here."""

from itertools import pairwise
from math import inf
from typing import Any

import numpy as np

from gaintree.api.editing import Editor
from gaintree.editing.candidates import Preview, rate_heading, stated_missing
from gaintree.editing.edits import breach_texts
from gaintree.editing.splits import Split
from gaintree.errors import GaintreeError
from gaintree.explain.competing_splits import gain_headings
from gaintree.exports.pictures.node_labels import Cards
from gaintree.exports.pictures.palette import GREYS, POSITIVE
from gaintree.language import _
from gaintree.learn.growth.recounting import recounted_on
from gaintree.learn.growth.thresholds import round_between
from gaintree.learn.refreshing import with_schema
from gaintree.model.condition import Interval
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import (
    class_text,
    leaves_text,
    rows_text,
    show,
    show_gain,
    show_share,
)
from gaintree.model.text.labels import meaning_remarks, rate_remarks, seen_text
from gaintree.model.text.wording import describe, show_threshold
from gaintree.reporting.nodes import tree_data

MAX_LEAVES, MAX_CATEGORIES = 5_000, 1_000
_MOST_BINS, _FEWEST_BINS, _ROWS_PER_BIN, _VALUES_SAMPLED = 40, 12, 20, 20_000

View = dict[str, Any]


def tree_view(editor: Editor) -> View:
    fitted = editor.model.fitted
    tree = fitted.tree
    if tree.n_leaves > MAX_LEAVES:
        raise GaintreeError(
            _(
                "That tree has {count:,} leaves, but the page can show at most {most:,}. Limit the "
                "number of leaves, or edit the tree in Python with gt.edit."
            ).format(count=tree.n_leaves, most=MAX_LEAVES)
        )
    cards = Cards(fitted)
    view = tree_data(cards, {})
    held_out = _held_out_texts(editor)
    for node, card in enumerate(view["cards"]):
        card["heldOut"] = held_out[node] if held_out else None
        card["column"] = int(tree.column[node])
        card["setAnswer"] = fitted.set_answers.get(node)
    cautions = [str(caution) for caution in fitted.cautions if caution.kind != "monotone"]
    if editor.rows.held_out_caution:
        cautions.append(editor.rows.held_out_caution)
    remarks = meaning_remarks(fitted.schema) + cards.curve_remarks(range(tree.n_nodes))
    return view | {
        "scores": editor.scores.grid()._asdict(),
        "size": leaves_text(tree.n_leaves),
        "legend": cards.legend(),
        "cautions": [*breach_texts(fitted).values(), *cautions],
        "remarks": " ".join(remarks + rate_remarks(fitted, fitted.ends)),
        "canUndo": editor.n_edits > 0,
        "canRedo": editor.n_undone > 0,
    }


def _held_out_texts(editor: Editor) -> list[str]:
    """Per node, the rate that it shows for its training rows, among the held-out ones."""
    fitted, rows = editor.model.fitted, editor.rows.held_out
    if rows is None:
        return []
    tree = with_schema(fitted, rows.schema).tree
    tree = recounted_on(tree, rows)
    answers = dict(enumerate(fitted.answers.tolist()))
    later = Fitted(
        rows.schema, tree, fitted.learner, named_positive=fitted.positive, set_answers=answers
    )

    return [seen_text(later, node) for node in range(tree.n_nodes)]


def candidates_view(editor: Editor, node: int) -> View:
    """Every column, those with no best split last."""
    found, fitted = editor.candidates(node), editor.model.fitted
    headings, index_of = gain_headings(editor.rows.settings), fitted.schema.index_of
    records = {
        candidate.column: {
            "text": found.test_text(candidate),
            "merit": candidate.gain * (not candidate.is_mostly_rare),
            "figures": [show_gain(getattr(candidate, name)) for name in headings],
            "isChosen": candidate.is_learners_choice,
        }
        for candidate in found
    }
    for name in index_of:
        records.setdefault(name, {"text": show(name), "merit": 0, "figures": ["–"] * len(headings)})
    candidates = [record | {"column": index_of[name]} for name, record in records.items()]
    return {"candidates": candidates if found.n_rows else [], "figures": list(headings.values())}


def preview_view(preview: Preview) -> View:
    return {"branches": preview.grid()._asdict(), "gain": preview.gain_text()}


def profile_view(
    editor: Editor, node: int, index: int, asked: Split | None, wants_best: bool
) -> View:
    """The chart of a column, set to the split that is asked for, or the node's, or the best."""
    best, fitted = editor.candidates(node).split_on(index), editor.model.fitted
    tree, column = fitted.tree, editor.rows.own.schema.columns[index]
    own = Split.at(tree, node) if tree.column[node] == index and not wants_best else None
    splits = [split for split in (asked, own, best) if split]
    shown = splits[0] if splits else None
    rows = editor.rows.reach(tree, node).column_of(editor.rows.own, index)
    bars = _Bars(Cards(fitted), rows, [split.threshold for split in splits])
    view: View = {
        "name": show(column.name),
        "heading": rate_heading(fitted),
        "axis": bars.axis,
        "hasBest": best is not None,
        "isBest": shown is not None and shown == best,
        "missing": stated_missing(shown) if shown and shown.saw_missing and shown != best else None,
        "missingBin": bars.record(0, _("(missing)")) if bars.counts[0] else None,
    }
    if not column.has_categories:
        ranges = pairwise([-inf, *bars.cuts, inf])
        flags = editor.rows.flag_ranges
        texts = (describe(Interval(index, *ends), fitted.schema, flags=flags) for ends in ranges)
        places = {cut: place for place, cut in enumerate(bars.cuts)}
        return view | {
            "bins": [bars.record(place, text) for place, text in enumerate(texts, 1)],
            "cuts": [show_threshold(column, cut) for cut in bars.cuts],
            "cut": places.get(shown.threshold if shown else bars.cuts[len(places) // 2])
            if places
            else None,
            "bestCut": best and places.get(best.threshold),
        }
    codes = ((bars.counts[1:] > 0) | column.ordered).nonzero()[0]
    if len(codes) > MAX_CATEGORIES:
        return view | {"bins": [], "isBest": best is not None}
    branches = shown.branches(codes.astype(np.int32)).clip(0) if shown else codes != codes[:1]
    if not column.ordered:
        order = np.argsort(-bars.heights[codes + 1], kind="stable")
        codes, branches = codes[order], branches[order]
    bins = [
        bars.record(code + 1, show(column.categories[code])) | {"code": code, "branch": int(branch)}
        for code, branch in zip(codes.tolist(), branches.tolist(), strict=True)
    ]
    return view | {"bins": bins}


class _Bars:
    """A bar for each bin of one column.

    It shows the rate of the class of interest, or the mean, or else the mix of classes. Bin 0 holds
    the missing values. Then comes each category, or each interval between `cuts`.
    """

    def __init__(self, cards: Cards, rows: Dataset, thresholds: list[float]) -> None:
        """`rows` have one column. The finite `thresholds` will be among the cuts."""
        (column,), cells, fitted = rows.schema.columns, rows.cells.columns[0], cards.fitted
        self.cuts: list[float] = []
        if column.has_categories:
            bins, n_bins = cells + 1, len(column.categories) + 1
        else:
            self.cuts = _cuts(cells, column.kind, [cut for cut in thresholds if np.isfinite(cut)])
            places = np.searchsorted(self.cuts, cells.astype(np.float64, copy=False))
            bins, n_bins = np.where(np.isnan(cells), 0, places + 1), len(self.cuts) + 2
        kind = rows.schema.target_kind
        target = kind.within_leaves(bins, rows.target, rows.row_weights, rows.extras)
        self._rates = kind.rates_of(kind.statistics(bins, n_bins, target, rows.weights, 0.0))
        self.counts = np.bincount(bins, minlength=n_bins)

        self._cards, self._is_mix, self._show = cards, not fitted.has_one_rate, kind.show_rate
        is_drawn = self.counts > 0
        code = fitted.class_totals.argmax() if self._is_mix else fitted.positive or 0
        values = self._rates[:, code]
        low, high = 0.0, 1.0
        if not self._is_mix:
            low, high = values[is_drawn].min(initial=0), values[is_drawn].max(initial=-inf)
            if fitted.positive is None and is_drawn.any():  # bars of means start below the least
                low = values[is_drawn].min()
                low = 0.0 if 0 <= low <= high / 2 else low - (high - low) / 10
        self._values, self.heights = values, (values - low) / (high - low if high > low else 1)
        self.axis = [self._show(float(end)) for end in (low, max(high, low))]

    def record(self, place: int, text: str) -> View:
        count, rates = int(self.counts[place]), self._rates[place]
        if self._is_mix:
            classes, colours = self._cards.fitted.schema.classes, self._cards.colours
            parts = [(colour, float(rates[code])) for code, colour in colours.items()]
            parts.append((GREYS[0], 1 - sum(share for _colour, share in parts)))
            rate = f"{class_text(classes[rates.argmax()])} {show_share(rates.max())}"
        else:
            parts = [(POSITIVE, float(self.heights[place]))]
            rate = self._show(float(self._values[place]))
        return {
            "text": text,
            "rows": count,
            "support": rows_text(count),
            "rate": rate if count else "–",
            "parts": parts if count else [],
        }


def _cuts(values: np.ndarray, kind: str, wanted: list[float]) -> list[float]:
    """Round thresholds that part the rows about evenly, and leave no bin empty but for `wanted`."""
    known = values[np.isfinite(values)]
    sample = np.sort(known[:: len(known) // _VALUES_SAMPLED + 1])
    if not len(sample):
        return wanted
    marks = np.unique(sample)
    n_bins = min(max(len(sample) // _ROWS_PER_BIN, _FEWEST_BINS), _MOST_BINS)
    if len(marks) > _MOST_BINS:
        marks = np.unique(sample[np.linspace(0, len(sample) - 1, n_bins + 1).astype(int)])
    rounded = [round_between(low, high, kind) for low, high in pairwise(marks)]
    cuts = np.array(rounded + wanted)
    by_rows_below = dict(
        zip(sample.searchsorted(cuts, "right").tolist(), cuts.tolist(), strict=True)
    )
    return sorted({*by_rows_below.values(), *wanted})
