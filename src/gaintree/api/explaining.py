"""Showing the work: ranking columns, and worked steps."""

from typing import TYPE_CHECKING, Any, Unpack

from gaintree.api.options import parts_if_large, prepare
from gaintree.errors import GaintreeError, notices_once
from gaintree.language import _, speaking
from gaintree.model.learners import LEARNERS, Algorithm
from gaintree.options.calls import InMemoryOptions, RankCuts, RankMissing, RankOptions, RankOrder
from gaintree.options.checks import language, meant, one_label, refuse_unknown
from gaintree.options.description import described
from gaintree.options.reading import COMPANION_OPTIONS, PerRow
from gaintree.table import read_dataset

if TYPE_CHECKING:
    from gaintree.explain.ranking import Ranking, Scoring
    from gaintree.explain.steps.solution import Steps
    from gaintree.partitioned.io.source import Source


def rank(
    data: Any,
    target: PerRow | None = None,
    by: RankOrder = "gain",
    missing: RankMissing = "value",
    *,
    cuts: RankCuts | None = None,
    n_jobs: int | None = None,
    **options: Unpack[RankOptions],
) -> "Ranking":
    """Score each column by how much it says, on its own, about the target.

    Numbers are cut into intervals by the minimum description length (MDL) rule or, where that
    finds no cut, at their best single one. A numeric target is ranked by the share of its variance
    explained.

    Parameters
    ----------
    data, target
        As for `fit`.
    by : {"gain", "gain_ratio", "symmetric_uncertainty", "p_value", "iv"}
        Information value needs two classes, or `positive`.
    missing : {"value", "known", "spread"}
        Count missing as one more value; take the known rows' gain times their share, as textbooks
        and C4.5 do; or share the other rows among the known values, as Weka does.
    cuts : {"mdl_or_single", "mdl", "single"}, optional
        "single" cuts every number once, as textbooks do. "mdl" leaves a number whole where no cut
        pays, as Weka does, and is the default with `missing="spread"`.
    n_jobs : int, optional
        Threads. By default every core.
    **options
        `positive`, and the options of `fit` for columns, for files and for large tables.

    Examples
    --------
    >>> import gaintree as gt
    >>> rank(gt.example("weather"), "play").columns[0]
    'outlook'
    """
    from gaintree.explain.ranking import Scoring, rank_dataset

    own = ("by", "missing", "cuts", "n_jobs")
    refuse_unknown(options, described(RankOptions), own, owner="rank")
    rest: dict[str, Any] = dict(options)
    positive = None if rest.get("treatment") is not None else rest.pop("positive", None)
    scoring = Scoring(by, missing, cuts, one_label("positive", positive))
    rest |= {"needs_classes": scoring.needs_classes, "finds_counts": True}
    with notices_once():
        if large := parts_if_large(data, rest, [target], n_jobs):
            with large as source:
                return _rank_in_parts(source, target, rest, scoring, n_jobs)
        dataset, reading = read_dataset(data, target, keep_identifiers=True, **rest)
        return rank_dataset(dataset, reading.identifiers, scoring, n_jobs)


def _rank_in_parts(
    source: "Source",
    target: Any,
    options: dict[str, Any],
    scoring: "Scoring",
    n_jobs: int | None,
) -> "Ranking":
    from gaintree.explain.ranking import rank_dataset, rank_tables
    from gaintree.partitioned.growth.subtrees import gathered, is_small
    from gaintree.partitioned.prepare.shards import encode
    from gaintree.partitioned.prepare.type_inference import type_source
    from gaintree.partitioned.ranking import count_columns

    encoded = encode(source, *type_source(source, target, options, keep_identifiers=True))
    schema, identifiers = encoded.reading.schema, encoded.reading.identifiers
    if is_small(encoded, encoded.n_rows, 1):
        return rank_dataset(gathered(encoded), identifiers, scoring, n_jobs)
    return rank_tables(count_columns(encoded, scoring.rule), schema.target, identifiers, scoring)


def steps(
    data: Any,
    target: PerRow | None = None,
    algorithm: Algorithm = "id3",
    *,
    lang: str | None = None,
    levels: int | None = None,
    node: int | None = None,
    pruning_only: bool = False,
    worksheet: bool = False,
    **options: Unpack[InMemoryOptions],
) -> "Steps":
    """Work through the growth and pruning of a tree, with every count and formula.

    Parameters
    ----------
    data, target
        As for `fit`.
    algorithm : {"id3", "c45", "cart"}
    lang : {"en", "zh"}, optional
        By default, that of `set_language`.
    levels : int, optional
        How many levels to work. By default, as many whole levels as 40 nodes allow.
    node : int, optional
        Work this node alone, or `levels` levels from it down. Nodes are numbered breadth first
        in the tree as grown, before pruning.
    pruning_only : bool, default False
        Leave out the growth, and show only how the grown tree is pruned.
    worksheet : bool, default False
        Begin with an exercise in which the figures are blank. The worked solution follows as its
        answer key, which in HTML is printed on a new page.
    **options
        As for `fit`.

    Examples
    --------
    >>> import gaintree as gt
    >>> steps(gt.example("weather"), "play")[0].chosen
    'outlook'
    """
    from gaintree.explain.steps.solution import Contents, check_choices, steps_of

    lang = language("lang", lang)
    with speaking(lang), notices_once():
        contents = Contents(levels, node, pruning_only, worksheet)
        check_choices(meant(algorithm, LEARNERS), lang, contents)
        if given := [role for role in COMPANION_OPTIONS if options.get(role) is not None]:
            message = _("There are worked steps for classes and numbers, but not with `{option}`.")
            raise GaintreeError(message.format(option=given[0]))
        dataset, reading, settings = prepare(data, target, algorithm, options)
        return steps_of(dataset, reading, settings, lang, contents)
