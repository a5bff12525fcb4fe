"""Putting the report together."""

from typing import Any

from gaintree.explain.column_score import RARE_VALUES, SINGLE_CUT
from gaintree.explain.ranking import rank_dataset
from gaintree.exports.pictures.node_labels import Cards
from gaintree.language import _, speaking
from gaintree.learn.importance import importances
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import join_names, show, show_gain, show_share
from gaintree.model.targets.records import Results
from gaintree.model.text.labels import fallback_text, note_texts, rate_remarks
from gaintree.reporting.firmness import firmness_panels
from gaintree.reporting.form import form_parts
from gaintree.reporting.groups import cutoff_view, groups_view, segments_view, survival_view
from gaintree.reporting.nodes import candidate_data, choice_remark, rule_table, tree_data
from gaintree.reporting.scores import score_view
from gaintree.reporting.summary import summary_view, weighting_text
from gaintree.reporting.template import filled
from gaintree.version import __version__

_SCRIPTS = ("rules.js", "form.js", "print.js", "cutoff.js", "start.js")


def render_page(
    dataset: Dataset,
    settings: Settings,
    fitted: Fitted,
    results: Results | None,
    identifiers: tuple[str, ...],
    lang: str,
) -> str:
    """`results` are those of cross-validation, if there were rows enough."""
    with speaking(lang):
        cards = Cards(fitted)
        candidates, headings = candidate_data(dataset, settings, cards)
        fields, model_script = form_parts(fitted)
        data, cutoffs = tree_data(cards, candidates), cutoff_view(fitted)
        data |= {
            "candidateFigures": headings,
            "choiceRemark": choice_remark(settings),
            "fields": fields,
            "cutoffs": cutoffs and cutoffs["steps"],
            **rule_table(cards),
        }
        return filled(
            "page.html.jinja",
            ["print.css"],
            _SCRIPTS,
            data,
            version=__version__,
            algorithm=fitted.learner.name,
            notes=note_texts(fitted),
            gain_heading=fitted.target_kind.words().gain,
            summary=summary_view(fitted, dataset.n_rows, results),
            opening=groups_view(fitted),
            segments=segments_view(fitted),
            survival=survival_view(cards),
            cutoffs=cutoffs,
            cautions=list(map(str, fitted.cautions)),
            fallback=fallback_text(fitted),
            weighting=weighting_text(fitted),
            firmness=results and firmness_panels(fitted, results),
            rate_remarks=rate_remarks(fitted, fitted.ends),
            legend=cards.legend(),
            scores=results and score_view(results),
            ranking=_ranking_view(dataset, fitted, settings.options["n_jobs"]),
            identifiers=join_names(map(show, identifiers)),
            model_script=model_script,
        )


def _ranking_view(dataset: Dataset, fitted: Fitted, n_jobs: int | None) -> list[dict[str, Any]]:
    """Gain and importance each come with the length of their bar."""
    if not dataset.schema.columns:
        return []
    ranking, shares = rank_dataset(dataset, n_jobs=n_jobs), importances(fitted)
    lines, longest = [], max((s.gain for s in ranking if not s.is_inflated), default=0) or 1
    for score in ranking:
        share = shares[fitted.schema.index_of[score.column]]
        gain = fitted.target_kind.show_gain(score.gain)
        lines.append(
            {
                "name": show(score.column),
                "gain": (gain, min(score.gain / longest, 1) * (not score.is_inflated)),
                "is_single_cut": score.note == SINGLE_CUT,
                "note": _(score.note) if score.note in (SINGLE_CUT, RARE_VALUES) else "",
                "importance": (show_share(share), float(share / (shares.max() or 1))),
                "gain_ratio": show_gain(score.gain_ratio),
                "missing": show_share(score.missing / ranking.weight),
            }
        )
    return lines
