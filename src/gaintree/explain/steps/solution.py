"""A tree's growth and pruning as a worked solution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from gaintree.document import Block, Grid, Heading, ListDocument
from gaintree.errors import GaintreeError, held_notices
from gaintree.explain.competing_splits import Member, SplitsAtNode
from gaintree.explain.steps import exercise
from gaintree.explain.steps.figures import notation_for
from gaintree.explain.steps.growth_trace import MOST_COMPARED, Step, work_node, worked_candidates
from gaintree.explain.steps.node_text import NodeSheet
from gaintree.explain.steps.pruning_text import PruningSheet
from gaintree.explain.steps.pruning_trace import trace_pruning
from gaintree.explain.steps.tables import training_grid, validation_grid
from gaintree.explain.steps.trees import TreeSheet
from gaintree.kernels.split_selection import AVERAGE_SLACK
from gaintree.language import _, either, languages, speaking
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.growth.presort import MANY_VALUED_SHARE
from gaintree.learn.node_search import members_at, rows_at
from gaintree.learn.rows.weights import weighted
from gaintree.learn.settings import Settings
from gaintree.learn.training import training_on
from gaintree.model.column import Category
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import join_sentences, show, show_amount, show_share
from gaintree.model.learners import LEARNERS
from gaintree.model.text.labels import training_conditions
from gaintree.model.tree import Tree
from gaintree.options.checks import boolean, one_of, whole_number
from gaintree.predict import Router
from gaintree.table import Reading
from gaintree.table.row_ids import id_column_of, row_ids

_NODES_BY_DEFAULT = 40
_MOST_CUTS, _MOST_CUTS_OF_A_NAMED_NODE = 50, 1000


class Contents(NamedTuple):
    """What the page is to hold. The fields are the arguments of `gaintree.steps`."""

    levels: int | None
    node: int | None
    pruning_only: bool
    worksheet: bool


@dataclass(frozen=True, repr=False, eq=False)
class Steps(ListDocument[Step]):
    """The worked nodes of the grown tree, each before its branches."""

    worked: tuple[Step, ...]
    """The nodes as the page shows them. In a wide table, they have only their best candidates."""
    complete: Callable[[], tuple[Step, ...]] | None
    """Gives the same nodes with every candidate. None if they have them already."""
    n_nodes: int
    """Of the grown tree, worked here or not."""
    final: Fitted
    unpruned: Fitted
    """The grown tree or, with pre-pruning, the tree that would have been grown without it."""
    settings: Settings
    pruning_sheet: PruningSheet
    id_column: str | None
    lang: str
    contents: Contents
    table: Grid | None
    """The training rows as they were given, if they are few."""
    validation_table: Grid | None
    """The same for the validation table, if there is one."""

    @cached_property
    def entries(self) -> tuple[Step, ...]:  # type: ignore[override]
        """The nodes with every candidate. These are worked out only when they are first needed."""
        with speaking(self.lang):
            return self.worked if self.complete is None else self.complete()

    def __len__(self) -> int:
        return len(self.worked)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the finished steps, and not the table from which to finish them."""
        return vars(self) | {"worked": self.entries, "complete": None}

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
        """A handout to open or print, with its formulas typeset and its trees drawn."""
        with speaking(self.lang):
            return super().to_html()

    def _repr_html_(self) -> str:
        with speaking(self.lang):
            return super()._repr_html_()

    def _repr_markdown_(self) -> str:
        """For a notebook that is turned into LaTeX or PDF."""
        return self.to_markdown()

    def _blocks(self) -> Iterator[Block]:
        grown, pruning = self.pruning_sheet.grown, list(self.pruning_sheet.blocks())
        nodes = NodeSheet(grown, self.settings)
        trees = TreeSheet(grown, self.settings, self.worked)
        title = _("{learner}, step by step: predicting {target}").format(
            learner=self.settings.learner.title, target=show(self.final.schema.target.name)
        )
        yield Heading(title, 1)
        if not self.contents.pruning_only:
            yield join_sentences(self._introduction(nodes.has_ratio))
        if self.table:
            yield from (_("The training table:"), self.table)
        if self.contents.worksheet:
            yield from self._exercise(trees, bool(pruning))
            yield Heading(_("Answer key"), 1)
        if len(self) < self.n_nodes:
            yield _(
                "This page works through {shown} of the {total} nodes in the grown tree. To see "
                "more, give a number of levels (--levels) or one node (--node)."
            ).format(total=f"{self.n_nodes:,}", shown=f"{len(self):,}")
        if not self.contents.pruning_only:
            yield from self._growth(nodes, trees)
        if pruning:
            yield Heading(_("Pruning"), 2)
            yield from self._given_for_pruning(trees, has_tree=True, is_numbered=True)
            yield from pruning
        if self.worked[0].node == 0:
            yield Heading(_("The finished tree"), 2)
            if pruning:
                yield _("The tree after pruning (nodes keep their earlier numbers):")
            yield trees.whole(self.final)

    def _growth(self, nodes: NodeSheet, trees: TreeSheet) -> Iterator[Block]:
        for step in self.worked:
            yield from nodes.blocks(step, self.pruning_sheet.at_node(step))
            if step.children and (drawing := trees.so_far(step.node)):
                yield from (_("The tree so far:"), drawing)

    def _given_for_pruning(
        self, trees: TreeSheet, *, has_tree: bool, is_numbered: bool
    ) -> Iterator[Block]:
        """What pruning starts from: the validation table, and the unpruned tree."""
        if self.validation_table:
            yield from (_("The validation table:"), self.validation_table)
        if has_tree:
            if self.settings.options["pruning"] != "pre":
                yield _("The tree before pruning:")
            elif is_numbered:
                yield _(
                    "The tree without pruning (nodes that pre-pruning never creates have no "
                    "number):"
                )
            else:
                yield _("The tree without pruning:")
            yield trees.whole(self.unpruned, is_numbered=is_numbered)

    def _exercise(self, trees: TreeSheet, has_pruning: bool) -> Iterator[Block]:
        """The worksheet. It shows the unpruned tree only if growing that is not the task."""
        is_tree_given, schema = self.contents.pruning_only, self.final.schema
        yield exercise.instructions(self.settings, schema)
        if not is_tree_given:
            yield from exercise.growth(self.worked[0], len(self) > 1, schema, self.settings)
        if has_pruning and (is_tree_given or len(self) > 1):
            yield Heading(_("Pruning"), 2)
            # In pre-pruning, the nodes that lack a number would tell which splits are refused.
            is_numbered = self.settings.options["pruning"] != "pre"
            yield from self._given_for_pruning(
                trees, has_tree=is_tree_given, is_numbered=is_numbered
            )
            n_splits = min(int(np.count_nonzero(self.unpruned.tree.n_children)), _NODES_BY_DEFAULT)
            yield from self.pruning_sheet.questions(n_splits if is_tree_given else exercise.ROOM)
        yield from exercise.room_for_the_tree()

    def _introduction(self, has_ratio: bool) -> Iterator[str]:
        """The sentences that explain the notation, and each convention that the steps use."""
        yield notation_for(self.settings).introduction
        if has_ratio:
            yield _(
                "The gain ratio divides the gain by the split information, which is the "
                "entropy of the branch sizes."
            )
        candidates = [candidate for step in self.worked for candidate in step.candidates]
        if self.settings.learner.needs_average_gain:
            phrase = _(
                "A column can be chosen only if its gain is at least the average gain (with a "
                "tolerance of {slack})."
            )
            yield phrase.format(slack=AVERAGE_SLACK)
        if any(candidate.is_many_valued for candidate in candidates):
            yield _(
                "A column is left out of that average if its number of distinct values is at least "
                "{share} of the number of rows in the table."
            ).format(share=show_share(MANY_VALUED_SHARE))
        if self.settings.learner.thresholds == "training_value" and any(
            candidate.is_threshold for candidate in candidates
        ):
            yield _(
                "The threshold of a split is the largest value in the table that does not exceed "
                "the best cut."
            )
        if any(candidate.penalty for candidate in candidates):
            yield _(
                "Before columns are compared, a penalty of log2(cuts tried) / rows is subtracted "
                "from the gain of each numeric column."
            )
        if any(show_amount(step.rows) != show_amount(step.weight) for step in self.worked):
            yield _("Counts are sums of row weights.")
        if any("." in show_amount(step.rows) for step in self.worked):
            yield _(
                "A row with a missing value goes down every branch, in proportion to the rows "
                "whose value is known, so some counts are fractions."
            )
        if self.settings.options["max_leaves"] is not None:
            yield _("With max_leaves, the splits with the highest gain × rows are made first.")
        if self.worked[0].members:
            yield (
                _("Rows are numbered from 1, in the table's order.")
                if self.id_column is None
                else _("Rows are identified by their {column}.").format(column=show(self.id_column))
            )
        if any(abs(row.weight - 1) > 1e-9 for step in self.worked for row in step.members):
            yield _("A row's weight follows it in brackets, unless it is 1.")
        yield _("Numbers are rounded only for display.")


def check_choices(algorithm: str, lang: str, contents: Contents) -> None:
    worked = [name for name, learner in LEARNERS.items() if learner.has_steps]
    if algorithm not in worked:
        raise GaintreeError(
            _("steps supports only {learners}; got {algorithm!r}.").format(
                learners=either(worked), algorithm=algorithm
            )
        )
    one_of("lang", lang, languages())
    for name, value, least in (("levels", contents.levels, 1), ("node", contents.node, 0)):
        if value is not None:
            whole_number(least)(name, value)
    boolean("pruning_only", contents.pruning_only)
    boolean("worksheet", contents.worksheet)


def steps_of(
    dataset: Dataset, reading: Reading, settings: Settings, lang: str, contents: Contents
) -> Steps:
    final, id_column = fit_dataset(dataset, settings), id_column_of(reading)
    most_cuts = _MOST_CUTS if contents.node is None else _MOST_CUTS_OF_A_NAMED_NODE
    # The fit has given the notices.
    with held_notices(), training_on(dataset, settings) as training, speaking(lang):
        trace, ids = trace_pruning(training, final, id_column), _ids(dataset, reading, settings)
        tree, steps = trace.tree, []
        grown = Fitted(dataset.schema, tree, settings.learner, named_positive=final.named_positive)
        met = cache(partial(training_conditions, grown))  # a split may have thousands of branches
        wanted = _wanted(tree, contents.levels, contents.node)
        for number, places, rows in members_at(Router(tree), training, wanted):
            members, verdict = _members(ids, places, rows), trace.verdict_at(number)
            steps.append(work_node(training, grown, number, rows, members, verdict, most_cuts, met))
        trials = {step.node: trial for step in steps if (trial := trace.trial_at(step.node))}
        validation = trace.judged and validation_grid(
            settings.options["validation"], trace.judged.rows, id_column
        )
    # The validation table stays behind, so that the result is small and can be pickled.
    settings = settings.changed(validation=None)
    sheet = PruningSheet(grown, settings, steps, trace.alpha, trace.validated, trace.judged, trials)
    if contents.pruning_only and next(sheet.blocks(), None) is None:
        raise GaintreeError(
            _(
                "Nothing is pruned here, so pruning_only (--pruning-only) has nothing to show. To "
                "prune, use the c45 learner, set ccp_alpha, or set pruning and give a validation "
                "table."
            )
        )
    complete = None
    if len(dataset.schema.columns) > MOST_COMPARED:
        own_rows = dataset.take(np.arange(dataset.n_rows))  # the user may change their array later
        complete = partial(_with_every_candidate, own_rows, sheet, most_cuts)
    return Steps(
        worked=tuple(steps),
        complete=complete,
        n_nodes=tree.n_nodes,
        final=final,
        unpruned=replace(grown, shape=trace.unpruned or tree),
        settings=settings,
        pruning_sheet=sheet,
        id_column=id_column,
        lang=lang,
        contents=contents,
        table=training_grid(reading, id_column),
        validation_table=validation,
    )


def _with_every_candidate(
    dataset: Dataset, sheet: PruningSheet, most_cuts: int
) -> tuple[Step, ...]:
    """The sheet's steps, with the candidates that the page leaves out worked out as well."""
    steps = {step.node: step for step in sheet.steps}
    searched = [step.node for step in sheet.steps if step.candidates]
    with held_notices(), training_on(dataset, sheet.settings) as training:
        for node, rows in rows_at(Router(sheet.grown.tree), training, searched):
            splits = SplitsAtNode(training, rows, sheet.grown, node, steps[node].members)
            candidates = tuple(worked_candidates(splits, most_cuts))
            steps[node] = replace(steps[node], candidates=candidates)
    return tuple(steps.values())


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
            _("The grown tree has no node {node:,}; its nodes are 0 to {last:,}.").format(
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
