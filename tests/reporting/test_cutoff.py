"""The report's cut-off slider, against `Model.with_cutoff`."""

import numpy as np
import pytest

import gaintree as gt
from gaintree.model.formatting import show_share
from tests.reporting.driving import wordy_table


@pytest.mark.parametrize(
    "options",
    [
        {"ignore": "w"},
        {"weights": "w", "algorithm": "cart", "class_weight": "balanced"},
        {"ignore": "w", "algorithm": "rules", "positive": "yes", "min_rate": 0.3},
    ],
)
def test_every_step_by_keyboard_has_the_figures_of_with_cutoff(open_report, compiled, options):
    data, options = wordy_table(("no", "yes")), options | {"max_leaves": 5}
    page, model = open_report(data, "y", **options), gt.fit(data, "y", **options)
    weights, is_yes = data["w"] if "weights" in options else np.ones(1500), data["y"] == "yes"

    def shown(*names):
        return [page.inner_text(f"[data-cutoff={name}]") for name in names]

    def figures_of(policy):
        flagged = np.asarray(policy.predict(data)) == "yes"
        caught = weights[flagged & is_yes].sum()
        return [
            show_share(weights[flagged].sum() / weights.sum()),
            show_share(caught / weights[is_yes].sum()),
            show_share(caught / weights[flagged].sum()) if flagged.any() else "–",
        ]

    assert shown("flagged", "caught", "precision") == figures_of(model)
    page.press("#cutoff-slider", "Home")
    assert shown("flagged", "caught", "precision") == ["0%", "0%", "–"]
    n_steps = int(page.get_attribute("#cutoff-slider", "max"))
    assert n_steps == len({tuple(each) for each in model.predict_proba(data)}) > 2
    for _ in range(n_steps):
        page.keyboard.press("ArrowRight")
        percentage, command = shown("rate", "command")
        rate = float(command.split()[4])
        assert float(percentage.rstrip("%")) == pytest.approx(100 * rate)
        assert shown("flagged", "caught", "precision") == figures_of(model.with_cutoff(rate=rate))
    assert page.get_attribute(":focus", "aria-valuetext") == "100% of rows flagged, recall 100%"
    page.keyboard.press("Tab")
    assert page.locator("#cutoff-slider:focus").count() == 0
