"""A tree's growth and pruning as a worked solution."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from gaintree.document import Block, Grid, Heading, ListDocument, Listing, to_page
from gaintree.errors import GaintreeError, held_notices
from gaintree.explain.competing_splits import Member
from gaintree.explain.steps.figures import notation_for, samples_text
from gaintree.explain.steps.growth_trace import Step, work_node
from gaintree.explain.steps.node_text import Worksheet
from gaintree.explain.steps.pruning_text import PruningSheet
from gaintree.explain.steps.pruning_trace import trace_pruning
from gaintree.exports.text import indented
from gaintree.kernels.split_selection import AVERAGE_SLACK
from gaintree.language import ENGLISH, _, either, languages, speaking
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.growth.presort import MANY_VALUED_SHARE
from gaintree.learn.node_search import members_at
from gaintree.learn.rows.weights import weighted
from gaintree.learn.settings import Settings
from gaintree.learn.training import training_on
from gaintree.model.column import Category
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import (
    category_text,
    join_sentences,
    printable,
    show,
    show_amount,
    show_share,
)
from gaintree.model.learners import LEARNERS
from gaintree.model.text.branches import empty_outcome_text, lines_of
from gaintree.model.text.labels import answer_text, training_conditions
from gaintree.model.tree import Tree
from gaintree.options.checks import one_of, whole_number
from gaintree.predict import Router
from gaintree.table import Reading
from gaintree.table.row_ids import cells_of, id_column_of, row_ids

_NODES_BY_DEFAULT, _MAX_TREE_LINES = 40, 80
_MOST_CUTS, _MOST_CUTS_OF_A_NAMED_NODE = 50, 1000


@dataclass(frozen=True, repr=False, eq=False)
class Steps(ListDocument[Step]):
    """The worked nodes of the grown tree, each before its branches."""

    entries: tuple[Step, ...]
    n_nodes: int
    """Of the grown tree, worked here or not."""
    final: Fitted
    settings: Settings
    pruning_sheet: PruningSheet
    id_column: str | None
    lang: str
    table: Grid | None
    """The rows as they were given, if they are few."""

    @property
    def alpha(self) -> float:
        """The penalty per leaf at which the tree was pruned."""
        return self.pruning_sheet.alpha

    def to_dicts(self) -> list[dict[str, Any]]:
        """One record per worked node, with its candidates in the table's order."""
        return [step.to_dict(self.final.schema.index_of) for step in self.entries]

    def blocks(self) -> list[Block]:
        with speaking(self.lang):
            return list(self._blocks())

    def to_html(self) -> str:
        """A handout to open or print: a small table's rows, the steps, and the tree's picture."""
        from gaintree.exports.pictures.formats import as_svg

        with speaking(self.lang):
            heading, *steps = self._blocks()
            picture = as_svg(self.final, empty_branches=True) if self.entries[0].node == 0 else ""
            return to_page([heading, *filter(None, [self.table]), *steps], picture)

    def _repr_markdown_(self) -> str:
        """For a notebook that is turned into LaTeX or PDF."""
        return self.to_markdown()

    def _blocks(self) -> Iterator[Block]:
        schema, sheet = self.final.schema, Worksheet(self.pruning_sheet.grown, self.settings)
        learner, target = self.settings.learner.title, show(schema.target.name)
        yield Heading(
            _("{learner}, step by step: predicting {target}").format(
                learner=learner, target=target
            ),
            1,
        )
        yield join_sentences(self._introduction(sheet.has_ratio))
        if len(self) < self.n_nodes:
            yield _(
                "This page works {shown} of the {total} nodes in the grown tree. For more, "
                "give a number of levels (--levels) or one node (--node)."
            ).format(total=f"{self.n_nodes:,}", shown=f"{len(self):,}")
        for step in self.entries:
            yield from sheet.blocks(step, self.pruning_sheet.at_node(step))
        if pruning := list(self.pruning_sheet.blocks()):
            yield Heading(_("Pruning"), 2)
            yield from pruning
        if self.entries[0].node == 0:
            yield Heading(_("The finished tree"), 2)
            yield Listing(list(self._tree_lines()))

    def _introduction(self, has_ratio: bool) -> Iterator[str]:
        """The sentences that explain the notation, and each convention that the steps use."""
        yield notation_for(self.settings).introduction
        if has_ratio:
            yield _(
                "The gain ratio divides the gain by the split information, which is the "
                "entropy of the branch sizes."
            )
        candidates = [candidate for step in self.entries for candidate in step.candidates]
        if self.settings.learner.needs_average_gain:
            phrase = _("Only a column of at least average gain, to within {slack}, may be chosen.")
            yield phrase.format(slack=AVERAGE_SLACK)
        if any(candidate.is_many_valued for candidate in candidates):
            yield _(
                "A column is left out of that average if its values number at least {share} of "
                "the table's rows."
            ).format(share=show_share(MANY_VALUED_SHARE))
        if self.settings.learner.thresholds == "training_value" and any(
            candidate.is_threshold for candidate in candidates
        ):
            yield _(
                "A threshold is the largest value in the table that does not pass the best cut."
            )
        if any(candidate.penalty for candidate in candidates):
            yield _(
                "A number pays a penalty of log2(cuts tried) / rows, which is taken from its "
                "gain before it is compared."
            )
        if any(show_amount(step.rows) != show_amount(step.weight) for step in self.entries):
            yield _("Counts are sums of row weights.")
        if any("." in show_amount(step.rows) for step in self.entries):
            yield _(
                "A row with a missing value goes down every branch in proportion to the known "
                "rows, so some counts are fractions."
            )
        if self.settings.options["max_leaves"] is not None:
            yield _("Within max_leaves, the splits with the greatest gain times rows go first.")
        if self.entries[0].members:
            yield (
                _("Rows are numbered from 1, in the table's order.")
                if self.id_column is None
                else _("Rows go by their {column}.").format(column=show(self.id_column))
            )
        if any(abs(row.weight - 1) > 1e-9 for step in self.entries for row in step.members):
            yield _("A row's weight follows it in brackets, unless it is 1.")
        yield _("Numbers are rounded only for display.")

    def _tree_lines(self) -> Iterator[str]:
        final, tree = self.final, self.final.tree
        deepest = tree.levels_within(_MAX_TREE_LINES) - 1 or 1
        lines = lines_of(final, deepest, with_empty=True)
        for line in islice(lines, _MAX_TREE_LINES):
            test, node = indented(line), line.node
            if line.is_empty:
                yield f"{test} -> {empty_outcome_text(final, node)}"
            elif not tree.n_children[node]:
                rows = samples_text(final.outcomes.rows[node])
                yield _("{test} -> {answer} ({rows})").format(
                    test=test, answer=answer_text(final, node), rows=rows
                )
            elif line.depth:
                yield test + " ..." * (line.depth == deepest)
        if next(lines, None):
            yield "..."


def check_choices(algorithm: str, lang: str, levels: Any, node: Any) -> None:
    worked = [name for name, learner in LEARNERS.items() if learner.has_steps]
    if algorithm not in worked:
        raise GaintreeError(
            _("steps works through {learners}; got {algorithm!r}.").format(
                learners=either(worked), algorithm=algorithm
            )
        )
    one_of("lang", lang, languages())
    for name, value, least in (("levels", levels, 1), ("node", node, 0)):
        if value is not None:
            whole_number(least)(name, value)


def steps_of(
    dataset: Dataset,
    reading: Reading,
    settings: Settings,
    lang: str = ENGLISH,
    levels: int | None = None,
    node: int | None = None,
) -> Steps:
    final, id_column = fit_dataset(dataset, settings), id_column_of(reading)
    most_cuts = _MOST_CUTS if node is None else _MOST_CUTS_OF_A_NAMED_NODE
    # The fit has given the notices.
    with held_notices(), training_on(dataset, settings) as training, speaking(lang):
        trace, ids = trace_pruning(training, final, id_column), _ids(dataset, reading, settings)
        tree, steps = trace.tree, []
        grown = Fitted(dataset.schema, tree, settings.learner, named_positive=final.named_positive)
        met = cache(partial(training_conditions, grown))  # a split may have thousands of branches
        for number, places, rows in members_at(Router(tree), training, _wanted(tree, levels, node)):
            members, verdict = _members(ids, places, rows), trace.verdict_at(number)
            steps.append(work_node(training, grown, number, rows, members, verdict, most_cuts, met))
        trials = {step.node: trial for step in steps if (trial := trace.trial_at(step.node))}
    # The validation table stays behind, so that the result is small and can be pickled.
    settings = settings.changed(validation=None)
    sheet = PruningSheet(grown, settings, steps, trace.alpha, trace.validated, trace.judged, trials)
    return Steps(
        tuple(steps), tree.n_nodes, final, settings, sheet, id_column, lang, _grid(reading)
    )


def _grid(reading: Reading) -> Grid | None:
    """The columns that the learner had, and the target, after what each row goes by."""
    if (table := reading.small_table) is None:
        return None
    schema, id_column = reading.schema, id_column_of(reading)
    used = {schema.target.name, *schema.index_of} - {id_column}
    names = [name for name in table.names if name in used]
    columns = [row_ids(table, id_column), *(cells_of(table, name) for name in names)]
    rows = [
        ["" if c is None else printable(category_text(c)) for c in row]
        for row in zip(*columns, strict=True)
    ]
    return Grid([id_column or "", *names], rows, range(len(columns)))


def _ids(dataset: Dataset, reading: Reading, settings: Settings) -> list[Category]:
    """Of the rows that have a label and a weight. Empty unless the table is small."""
    if reading.small_table is None:
        return []
    places = np.arange(dataset.n_rows) if reading.kept_rows is None else reading.kept_rows
    weights = weighted(dataset, settings)[2].weights(dataset.target, dataset.weights)
    ids = row_ids(reading.small_table, id_column_of(reading))
    return [ids[place] for place in (places if weights is None else places[weights > 0])]


def _members(ids: list[Category], places: np.ndarray, rows: Dataset) -> list[Member]:
    if not ids:
        return []
    names = [ids[place] for place in places]
    return list(map(Member, names, rows.row_weights.tolist(), rows.target.tolist()))


def _wanted(tree: Tree, levels: int | None, node: int | None) -> list[int]:
    if node is not None and node >= tree.n_nodes:
        raise GaintreeError(
            _("The grown tree has nodes 0 to {last:,}, and no {node:,}.").format(
                last=tree.n_nodes - 1, node=node
            )
        )
    if levels is None:
        levels = tree.levels_within(_NODES_BY_DEFAULT) if node is None else 1
    wanted, generation = [], [int(node or 0)]
    for _level in range(min(levels, tree.depth + 1)):
        wanted += generation
        generation = [child for parent in generation for child in tree.children(parent)]
    return wanted
