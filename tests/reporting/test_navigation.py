"""Finding one's way in a large tree, and on a phone."""

import numpy as np
import pytest

from tests.reporting.driving import CHOSEN, PENGUINS, chosen, is_in_frame, only_in_chromium

CARDS_IN_SIGHT = """() => {
    const frame = document.getElementById("frame").getBoundingClientRect();
    return [...document.querySelectorAll(".card")].map((card) => card.getBoundingClientRect())
        .filter((box) => box.left >= frame.left && box.right <= frame.right
            && box.top >= frame.top && box.bottom <= frame.bottom && box.width > 8).length;
}"""


@pytest.fixture
def large(open_report):
    random = np.random.default_rng(0)
    data = {"u": random.random(240), "v": random.random(240), "y": random.choice(["a", "b"], 240)}
    page = open_report(data, algorithm="cart", max_leaves=50)
    page.click("#unfold")
    return page


def drag_across(page):
    page.locator("#frame").scroll_into_view_if_needed()
    frame = page.locator("#frame").bounding_box()
    page.mouse.move(frame["x"] + 3, frame["y"] + 3)
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"], frame["y"] + frame["height"], steps=2)
    page.mouse.up()


def test_a_rule_leads_to_a_legible_leaf_with_its_path_marked_and_back_returns(large):
    large.click("#fit")
    link = large.locator("#rules tbody button").first
    link.scroll_into_view_if_needed()
    scrolled = large.evaluate("scrollY")
    link.click()
    assert large.locator(CHOSEN).bounding_box()["width"] > 115 and is_in_frame(large, CHOSEN)
    depth = int(large.get_attribute(CHOSEN, "aria-level")) - 1
    assert large.locator("path.on-path").count() == depth > 0
    assert large.locator(".card.on-path").count() == depth + 1
    large.evaluate("history.back()")
    large.wait_for_selector(f'{CHOSEN}[data-card="0"]')
    assert large.locator("path.on-path").count() == 0
    assert large.evaluate("scrollY") == pytest.approx(scrolled, abs=2)


def test_the_tree_stays_in_sight_and_the_keys_outlast_a_drag(large):
    for _ in range(3):
        drag_across(large)
        assert large.evaluate(CARDS_IN_SIGHT)
    large.keyboard.press("ArrowRight")
    assert chosen(large) == 1
    for key in "-+":
        large.keyboard.type(key * 25)
        assert large.evaluate(CARDS_IN_SIGHT)


def test_zooming_keeps_the_chosen_node_in_the_frame(large):
    large.locator("#rules tbody button").first.click()
    large.click("#fit")
    for zoom_in in [lambda: large.click("#zoom-in"), lambda: large.press(CHOSEN, "+")] * 8:
        zoom_in()
        assert is_in_frame(large, CHOSEN)
    assert large.locator(CHOSEN).bounding_box()["width"] > 300


def test_fit_brings_every_card_into_the_frame(open_report):
    data = {"g": [f"g{n}" for n in range(300)] * 2, "y": ["a", "b"] * 300}
    page = open_report(data, algorithm="id3", categorical="g")
    page.click("#fit")
    assert page.locator(".card").count() == 301
    assert all(is_in_frame(page, f'[data-card="{card}"]') for card in (0, 1, 300))


def test_the_form_stays_put_on_a_phone(open_report):
    page = open_report(PENGUINS, "species", algorithm="cart", max_leaves=6, width=390)
    field = page.get_by_label("flipper_length_mm")
    field.click()
    before = field.bounding_box()
    for key in "220,":
        page.keyboard.type(key)
        assert field.bounding_box() == before


def test_a_rule_list_opens_at_its_first_rule(open_report):
    labels = [f"class {number}" for number in range(14)] * 12
    page = open_report({"x": list(range(14)) * 12, "y": labels}, algorithm="rules", width=390)
    assert page.locator(".card").count() > 10
    for part in ('[data-card="0"]', '[data-card="1"]', '[data-card="1"] .branch'):
        assert is_in_frame(page, part)


@only_in_chromium
def test_a_swipe_on_the_tree_scrolls_the_page(open_report):
    page = open_report(PENGUINS, "species", algorithm="cart", max_leaves=3, width=390)
    page.evaluate("document.getElementById('frame').scrollIntoView()")
    before, device = page.evaluate("scrollY"), page.context.new_cdp_session(page)
    device.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for kind, y in [("touchStart", 300), *(("touchMove", y) for y in range(280, 80, -20))]:
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 200, "y": y}]})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function("(before) => scrollY > before + 100", arg=before)
