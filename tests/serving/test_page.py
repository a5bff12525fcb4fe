"""The editor's page, driven in real browsers."""

import threading

import pytest

import gaintree as gt
from tests.editing.tables import rows_of
from tests.reporting.driving import cut_off_texts, only_in_chromium, wordy_table
from tests.reporting.kinds import KINDS

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


@pytest.fixture
def open_editor(browser, serve):
    """Any request to another address, script error or dialog fails the test."""
    page, troubles = browser.new_page(), []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda trouble: troubles.append(str(trouble)))

    def start(data, target=None, n_cards=1, size=(1400, 900), **options):
        address, session = serve(data, target, **options)
        own = address.partition("/?")[0]
        page.on("request", lambda asked: own in asked.url or troubles.append(asked.url))
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(address)
        settled(page, n_cards)
        return page, session

    yield start
    page.close()
    assert troubles == []


def settled(page, n_cards):
    expect(page.locator(".card")).to_have_count(n_cards)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def retype(field, text):
    """Firefox's driver neither empties a number field that it fills, nor marks one as changed."""
    field.press("Control+a")
    field.press_sequentially(text)


def choose_column(page, name):
    page.locator("#candidates label", has_text=name).click()
    expect(page.locator("#preview th").first).to_have_text(name)


def test_a_cut_is_dragged_and_categories_are_grouped(open_editor, tmp_path):
    rows = rows_of(0)
    page, session = open_editor(rows, "y", holdout=0)
    choose_column(page, "age")
    first, track = page.input_value("#cut"), page.locator("#slider").bounding_box()
    page.mouse.move(track["x"] + track["width"] / 2, track["y"] + 50)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] * 0.9, track["y"] + 50, steps=4)
    page.mouse.up()
    cut = float(page.input_value("#cut"))
    assert cut > max(float(first), 60)
    below = sum(row["age"] <= cut for row in rows)
    expect(page.locator("#preview td").nth(1)).to_have_text(str(below))
    page.click("#split")
    settled(page, 3)

    page.click(".card[data-card='1']")
    settled(page, 3)
    choose_column(page, "colour")
    for name in ("red", "green", "blue", "黑", "o'brien"):
        retype(page.get_by_label(f"Branch of {name}"), "1")
    page.locator("#categories .name", has_text="黑").click()
    retype(page.get_by_label("Branch of red"), "4")
    page.select_option("#missing", label="To branch 4")
    page.click("#split")
    settled(page, 6)
    expected = gt.edit(rows, "y", holdout=0).split(0, "age", cut)
    expected.split(1, "colour", [["green", "blue", "o'brien"], ["黑"], ["red", None]])
    assert gt.load(tmp_path / "model.json").to_dict() == expected.model.to_dict()

    page.reload()
    settled(page, 6)
    page.click("#undo")
    settled(page, 3)
    assert session.editor.n_undone == 1


def test_the_keyboard_alone_shapes_a_tree_in_chinese(open_editor):
    page, session = open_editor(rows_of(1, gaps=0), "y", lang="zh", algorithm="cart", max_depth=2)
    expect(page.locator("#score-table")).to_contain_text("留出样本")
    page.keyboard.press("s")
    page.keyboard.press("ArrowDown")
    second = session.editor.candidates(0)[1].column
    expect(page.locator("#preview th").first).to_have_text(second)
    page.keyboard.press("Enter")
    settled(page, 3)
    assert session.editor.model.to_dict()["column"] == second
    for key, n_cards in (("ArrowRight", 3), ("g", 5), ("Delete", 3), ("Control+z", 5)):
        page.keyboard.press(key)
        settled(page, n_cards)
    page.keyboard.press("Control+y")
    settled(page, 3)
    page.select_option("#answer", label="yes")
    page.get_by_role("button", name="指定").press("Enter")
    expect(page.locator(".card[data-card='1']")).to_contain_text("手动指定")


def test_a_refusal_and_a_broken_constraint_are_shown_and_names_stay_text(open_editor):
    name = "</script><img src=x onerror=alert(1)>"
    rows = [{name: row["age"], "y": row["y"]} for row in rows_of(2, n_classes=0)]
    page, session = open_editor(rows, "y", monotone={name: -1})
    page.fill("#cut", "500")
    page.press("#cut", "Enter")
    expect(page.locator("#message")).to_contain_text("would send all the rows")
    assert session.editor.n_edits == 0
    page.fill("#cut", "45")
    page.press("#cut", "Enter")
    expect(page.locator("#cautions")).to_contain_text(f"monotone constraint on '{name}'")
    expect(page.locator(".card b").first).to_have_text(name)


def test_the_slider_takes_the_arrows_and_enter_and_lets_tab_pass(open_editor):
    page, session = open_editor(rows_of(0), "y")
    choose_column(page, "age")
    page.keyboard.press("Tab")
    expect(page.locator("#slider")).to_be_focused()
    first = float(page.input_value("#cut"))
    page.keyboard.press("ArrowRight")
    assert (cut := float(page.input_value("#cut"))) > first
    page.keyboard.press("Tab")
    expect(page.locator("#cut")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    settled(page, 3)
    assert session.editor.model.fitted.tree.threshold[0] == cut


def test_keys_pressed_during_a_request_take_effect_in_order(open_editor):
    rows, options = rows_of(1, gaps=0), {"algorithm": "cart", "max_depth": 2}
    page, session = open_editor(rows, "y", **options)
    may_answer, edit = threading.Event(), session.edit
    session.edit = lambda body: may_answer.wait(30) and edit(body)
    for key in ["g", "ArrowRight", "Delete", "s", "ArrowDown", "Enter", "Delete", "Control+z"]:
        page.keyboard.press(key)
    may_answer.set()
    expect(page.locator("#redo")).to_be_enabled()
    page.keyboard.press("Control+y")
    page.keyboard.press("Control+z")
    settled(page, 7)
    expected = gt.edit(rows, "y", **options).grow(0).prune(1)
    expected.split(1, expected.candidates(1)[1].column)
    assert session.editor.model.to_dict() == expected.model.to_dict()


def test_a_question_that_the_pages_own_edit_overtakes_blames_no_other_tab(open_editor):
    page, session = open_editor(rows_of(0), "y", algorithm="cart", max_depth=1)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    # The server makes the edit at once, but the page hears of it only when the test lets it.
    page.evaluate(
        """() => {
            const plain = fetch;
            window.fetch = async (address, request) => {
                const response = await plain(address, request);
                if (address.startsWith("/edit")) await new Promise((go) => (window.go = go));
                if (response.status === 409) window.wasOvertaken = true;
                return response;
            };
        }"""
    )
    page.keyboard.press("g")
    while not page.evaluate("Boolean(window.go)"):
        page.wait_for_timeout(20)
    page.evaluate("document.querySelector('#candidates input:not(:checked)').click()")
    page.evaluate(
        "async () => { while (!window.wasOvertaken) await new Promise(requestAnimationFrame); }"
    )
    page.wait_for_timeout(200)
    page.evaluate("go()")
    settled(page, 3)
    assert session.editor.n_edits == 1 and not [url for url in asked if "/state" in url]
    expect(page.locator("#message")).to_be_hidden()


def test_a_split_has_the_branches_that_the_fields_show(open_editor):
    page, session = open_editor(rows_of(0, gaps=0), "y")
    choose_column(page, "colour")
    retype(page.get_by_label("Branch of red"), "0")
    expect(page.locator("#preview")).to_contain_text("Give every category a branch")
    page.click("#split")
    expect(page.locator("#message")).to_contain_text("Give every category a branch")
    assert session.editor.n_edits == 0
    retype(page.get_by_label("Branch of red"), "9")
    page.click("#split")
    settled(page, 4)
    assert session.editor.model.to_dict()["branches"][2]["value"] == ["red"]


def test_a_tab_that_is_behind_keeps_its_prepared_split(open_editor):
    page, session = open_editor(rows_of(0), "y")
    choose_column(page, "age")
    retype(page.locator("#cut"), "33")
    page.press("#cut", "Tab")
    expect(page.locator("#preview")).to_contain_text("<= 33")
    expect(page.locator("#slider")).to_have_attribute("aria-valuetext", "33")
    session.edit({"version": 0, "action": "split", "node": 0, "column": 1})
    page.click("#split")
    expect(page.locator("#message")).to_contain_text("Your edit was not made")
    settled(page, 3)
    assert (page.input_value("#cut"), session.editor.n_edits) == ("33", 1)
    page.click("#split")
    expect(page.locator(".card b").first).to_have_text("age")
    assert session.editor.model.fitted.tree.threshold[0] == 33


def test_the_limit_on_leaves_takes_commas_and_is_refused_by_its_label(open_editor):
    page, _session = open_editor(rows_of(0), "y", lang="zh", algorithm="cart", max_depth=1)
    page.fill("#leaves", "many")
    page.click("#grow")
    expect(page.locator("#message")).to_contain_text("“叶结点上限”")
    page.fill("#leaves", "1,500")
    page.click("#grow")
    settled(page, 3)


@pytest.mark.parametrize(("lang", "caution"), [("en", "optimistic"), ("zh", "偏高")])
@pytest.mark.parametrize("weights", [None, "w"])
def test_a_fitted_tree_is_legible_on_a_laptop_with_its_caution(open_editor, lang, caution, weights):
    data = wordy_table()
    model = gt.fit(data, "y", "cart", max_leaves=3, weights=weights)
    with pytest.warns(gt.GaintreeWarning):
        page, _session = open_editor(
            data, "y", 5, (1280, 800), model=model, lang=lang, weights=weights
        )
    expect(page.locator("#cautions")).to_contain_text(caution)
    assert cut_off_texts(page) == []
    assert page.locator("#frame").bounding_box()["height"] > 380
    page.set_viewport_size({"width": 1366, "height": 640})
    expect(page.locator("#split")).to_be_in_viewport(ratio=1)


@only_in_chromium
def test_downloads_and_a_tab_that_is_behind(open_editor, tmp_path):
    page, session = open_editor("example:penguins", "species")
    session.edit({"version": 0, "action": "grow", "node": 0, "max_leaves": 3})
    page.click("#split")
    expect(page.locator("#message")).to_contain_text("another tab")
    settled(page, 5)
    page.select_option("#dialect", "postgres")
    model = session.editor.model
    wanted = {
        "model": (tmp_path / "model.json").read_text(encoding="utf-8"),
        "svg": gt.export(model, "svg"),
        "sql": gt.export(model, "sql", dialect="postgres", proba=True, node=True),
        "script": session.editor.script(),
    }
    for kind, text in wanted.items():
        with page.expect_download() as arrival:
            page.click(f"[data-kind={kind}]")
        assert arrival.value.path().read_text(encoding="utf-8") == text


@only_in_chromium
@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_rate_survival_or_uplift_tree_is_split_grown_and_pruned(open_editor, kind, lang):
    data, options = KINDS[kind]
    page, session = open_editor(data, lang=lang, holdout=0, **options)
    expected = gt.edit(data, holdout=0, **options)
    first = next(each.column for each in expected.candidates(0) if each.is_learners_choice)
    for button, edit in [
        ("#split", lambda: expected.split(0, first)),
        ("#prune", lambda: expected.prune(0)),
        ("#grow", lambda: expected.grow(0, max_leaves=3)),
    ]:
        page.fill("#leaves", "3")
        page.click(button)
        settled(page, edit().model.fitted.tree.n_nodes)
        assert str(session.editor.model) == str(expected.model)
        assert cut_off_texts(page) == []
    assert page.locator("#details .survival").count() == (kind == "survival")


@only_in_chromium
def test_the_bars_of_an_uplift_tree_are_the_differences_between_the_arms(open_editor):
    data, options = KINDS["uplift"]
    page, _session = open_editor(data, holdout=0, **options)
    choose_column(page, "segment")
    for name in ("new", "loyal", "lapsed"):
        arms = [(data.filter(segment=name, mailed=arm)["bought"] == "yes").mean() for arm in (0, 1)]
        line = page.locator("#categories tr", has_text=name)
        assert line.locator("td").nth(2).inner_text() == f"{arms[1] - arms[0]:+.3g}"
