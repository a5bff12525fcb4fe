"""In a notebook, cross-validation leads with its score and the size chart."""

from lxml import html

import gaintree as gt


def test_the_score_and_the_size_chart_lead_and_the_other_tables_are_folded():
    result = gt.cross_validate("example:penguins", folds=3, algorithm="cart")
    lead, *folded = html.fragments_fromstring(result._repr_html_())
    (table,), (chart,) = lead.findall(".//table"), lead.findall(".//svg")
    assert f"{result.score:.1%}" in table.text_content()
    assert len(chart.findall("circle/title")) == len(result.sizes) > 1
    assert {(each.tag, each.get("open")) for each in folded} == {("details", None)}
    assert folded[0].findtext("summary") == "Confusion matrix"
    page = html.fromstring(result.to_html())
    assert (
        sum(len(each.findall(".//table")) for each in folded) == len(page.findall(".//table")) - 1
    )
    assert page.find(".//svg").get("aria-label") == chart.get("aria-label")


def test_a_rule_list_has_no_size_chart():
    result = gt.cross_validate("example:weather", folds=2, algorithm="rules")
    lead = html.fragments_fromstring(result._repr_html_())[0]
    assert [each.tag for each in lead.iter("table", "svg")] == ["table"]
