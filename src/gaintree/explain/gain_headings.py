"""What a learner's measures of a split are called."""

from gaintree.language import _
from gaintree.learn.settings import Settings


def gain_headings(settings: Settings) -> dict[str, str]:
    """By a candidate's field. The learner ranks by the last."""
    drops = {"gini": _("Gini drop"), "squared_error": _("Variance drop")}
    headings = {"gain": drops.get(settings.options["criterion"], _("Gain"))}
    if settings.learner.needs_average_gain or settings.options["criterion"] == "gain_ratio":
        headings["gain_ratio"] = _("Gain ratio")
    return headings
