"""One line of reasons for every row of a table.

Words are made once per node and once per distinct category. Polars joins them to the rows' values.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from gaintree.explain.paths import met_paths
from gaintree.explain.values import OwnValues, stated
from gaintree.language import _, pgettext
from gaintree.learn.growth.assembly import groups_of
from gaintree.model.column import Column
from gaintree.model.condition import CategorySet, Condition
from gaintree.model.dataset import Cells
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import SHOW_CLOCK, aside, join_clauses, show, show_share
from gaintree.model.ragged import owners, spans, starts_of
from gaintree.model.text.labels import branch_texts, of_positive, outcome_text
from gaintree.model.text.wording import describe
from gaintree.model.tree import STOP, Tree
from gaintree.predict import Predictor, Routed, Router
from gaintree.table import Table

_CATEGORIES_NAMED = 6
_ROWS_AT_ONCE = 100_000


class Clause(NamedTuple):
    """What follows a row's value in a column."""

    column: int
    words: str
    condition: Condition | None = None
    words_if_unmet: str = ""
    """For a value that fails `condition`, and came this way for want of a branch of its own."""


def reasons(predictor: Predictor, table: Table, cells: Cells, routed: Routed) -> np.ndarray:
    """For example "outlook = sunny; humidity = 70 (<= 75) -> yes (yes: 100% of 2 rows)"."""
    fitted = predictor.fitted
    if not cells.n_rows:
        return np.empty(0, object)
    # Twice the node at which the row ends; or, plus one, the node at which it is first blended.
    keys = routed.nodes.astype(np.int64) * 2
    if len(routed.blended):
        stopping = Router(fitted.tree.with_blends_sent(STOP))
        keys[routed.blended] = stopping.route(cells.take(routed.blended)).nodes * 2 + 1
    distinct, places = np.unique(keys, return_inverse=True)
    clauses = _clauses(fitted, distinct.tolist())
    own = OwnValues(fitted.schema, table, cells)
    facts = cache(lambda index: _facts(own, index, fitted.schema.columns[index]))
    openings = _strings([_opening(fitted, key // 2) for key in distinct.tolist()])
    endings = _strings([outcome_text(fitted, key // 2) for key in distinct.tolist()])[places]
    if len(routed.blended):
        endings = endings.scatter(routed.blended, _blended_answers(predictor, routed))
    lines = openings[places] + _joined(clauses, places, cells, facts) + " -> " + endings
    return lines.to_numpy()


def _strings(texts: list[str]) -> pl.Series:
    return pl.Series("text", texts, pl.String)


def _opening(fitted: Fitted, node: int) -> str:
    shape = fitted.shape
    if isinstance(shape, RuleList):
        return (
            _("rule {number}: ").format(number=node + 1)
            if node < len(shape.rules) - 1
            else _("no rule matches")
        )
    return pgettext("all rows", "always") if shape.n_nodes == 1 else ""


def _clauses(fitted: Fitted, keys: list[int]) -> list[list[Clause]]:
    shape, schema, wanted = fitted.shape, fitted.schema, {key // 2 for key in keys}

    @cache
    def clause(condition: Condition) -> Clause:
        is_equality = condition.column in fitted.flags or (
            isinstance(condition, CategorySet)
            and schema.columns[condition.column].kind == "category"
            and len(condition.categories) == 1
            and not condition.missing
        )
        test = describe(
            condition, schema, with_name=False, max_categories=_CATEGORIES_NAMED, flags=fitted.flags
        )
        words = "" if is_equality or not condition.admits_known else aside(test)
        return Clause(
            condition.column,
            words,
            condition,
            aside(_("treated as {test}").format(test=test.removeprefix("= "))),
        )

    above = {node: list(map(clause, path)) for node, path in met_paths(fitted) if node in wanted}
    found = []
    for node, is_blended in (divmod(key, 2) for key in keys):
        last = []
        if isinstance(shape, Tree) and shape.n_children[node]:
            words = (
                _("blend of {shares}").format(shares=_shares(fitted, shape, node))
                if is_blended
                else _("no matching branch")
            )
            last = [Clause(int(shape.column[node]), aside(words))]
        found.append(above[node] + last)
    return found


def _shares(fitted: Fitted, tree: Tree, node: int) -> str:
    weight = tree.outcomes.weight
    tests = branch_texts(fitted, node, max_categories=_CATEGORIES_NAMED)[:_CATEGORIES_NAMED]
    parts = [
        f"{show_share(weight[child] / weight[node])} {test}"
        for child, test in zip(tree.children(node), tests, strict=False)
    ]
    return join_clauses(parts + ["..."] * bool(tree.n_children[node] > len(parts)))


def _blended_answers(predictor: Predictor, routed: Routed) -> pl.Series:
    fitted, answers = predictor.fitted, predictor.answers(routed)[routed.blended]
    shown = answers if fitted.positive is None else fitted.positive
    rates, places = np.unique(routed.blends[np.arange(len(answers)), shown], return_inverse=True)
    labels = _strings([show(label) for label in fitted.schema.classes])
    phrase = "{rate}" if fitted.class_factors is None else _("{rate} with class_weight")
    texts = [aside(phrase.format(rate=of_positive(fitted, show_share(r)))) for r in rates.tolist()]
    return labels[answers] + _strings(texts)[places]


def _facts(own: OwnValues, index: int, column: Column) -> Callable[[np.ndarray], pl.Series]:
    """A function from row numbers to those rows' values in words."""
    if column.kind == "category":
        places, categories = own.categories(index)
        texts = [
            stated(column, category, at >= len(column.categories))
            for at, category in enumerate(categories)
        ]
    elif show_clock := SHOW_CLOCK.get(column.kind):
        seconds, places = np.unique(own.numbers(index), return_inverse=True)
        texts = [stated(column, show_clock(at) if at == at else None) for at in seconds.tolist()]
    else:
        numbers, start = pl.Series("text", own.numbers(index)), f"{show(column.name)} = "

        def spelled(rows: np.ndarray) -> pl.Series:
            digits = numbers[rows].fill_nan(None).cast(pl.String).str.strip_suffix(".0")
            return (start + digits).fill_null(stated(column, None)).alias("text")

        return spelled
    distinct = _strings(texts)
    return lambda rows: distinct[places[rows]]


def _joined(
    clauses: list[list[Clause]],
    places: np.ndarray,
    cells: Cells,
    facts: Callable[[int], Callable[[np.ndarray], pl.Series]],
) -> pl.Series:
    """For each row, the clauses at its place with its own values filled in."""
    lengths = np.array([len(own) for own in clauses], np.int64)
    numbers: dict[Clause, int] = {}
    listed = np.array([numbers.setdefault(c, len(numbers)) for own in clauses for c in own], int)
    distinct, columns = list(numbers), np.array([clause.column for clause in numbers], np.int64)
    words = _strings([text for c in distinct for text in (c.words, c.words_if_unmet)])
    firsts, parts, between = starts_of(lengths), [], _("; ")
    for first_row in range(0, len(places), _ROWS_AT_ONCE):
        batch = places[first_row : first_row + _ROWS_AT_ONCE]
        start, items = spans(firsts[batch], lengths[batch])
        rows, lines = owners(start), _strings([""]).new_from_index(0, len(batch))
        if len(items):
            items, is_unmet = listed[items], np.zeros(len(items), bool)
            for number, at in groups_of(items):
                if condition := distinct[number].condition:
                    own = cells.columns[condition.column][rows[at] + first_row]
                    is_unmet[at] = ~condition.holds(own)
            groups = groups_of(columns[items])
            values = pl.concat([facts(index)(rows[at] + first_row) for index, at in groups])
            order = np.empty(len(items), np.int64)
            order[np.concatenate([at for _index, at in groups])] = np.arange(len(items))
            frame = pl.DataFrame({"row": rows, "text": values[order] + words[2 * items + is_unmet]})
            whole = frame.group_by("row", maintain_order=True).agg(pl.col("text").str.join(between))
            lines = lines.scatter(whole["row"], whole["text"])
        parts.append(lines)
    return pl.concat(parts)
