"""The catalogues are complete and current, and a language is one file."""

import ast
import json
import re
import shutil
import subprocess
import sys
from string import Formatter

import pytest

import gaintree as gt
from gaintree import language
from gaintree.language import CATALOGUES, current_language, languages, speaking
from gaintree.model.formatting import plural_count, show
from tests import catalogues, sentences

each_catalogue = pytest.mark.parametrize("lang", languages()[1:])


@pytest.fixture(scope="module")
def marked():
    return [message for message in catalogues.marked_messages() if message.id]


def entries(lang):
    return [message for message in catalogues.read(CATALOGUES / f"{lang}.po") if message.id]


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def placeholders(text):
    return {part[1:] for part in Formatter().parse(text) if part[1] is not None}


@each_catalogue
def test_a_catalogue_holds_the_marked_messages_and_no_others(lang, marked):
    held, wanted = ({(m.context, m.id) for m in messages} for messages in (entries(lang), marked))
    assert held == wanted, "Run `make catalogues`."
    assert not catalogues.read(CATALOGUES / f"{lang}.po").obsolete


@each_catalogue
def test_every_message_is_translated_with_the_same_placeholders(lang):
    for message in entries(lang):
        assert all(forms(message.string)) and not message.fuzzy, message.id
        for text in (*forms(message.id), *forms(message.string)):
            if (message.context or "").startswith("leaf "):  # see `seen_text`
                assert placeholders(text) <= placeholders(message.id + "{accuracy}"), message.id
            else:
                assert placeholders(text) == placeholders(forms(message.id)[0]), message.id


def test_all_english_in_the_source_is_marked():
    assert sentences.english_in_the_source() == []


@pytest.mark.parametrize(
    ("code", "is_found"),
    [
        ('raise GaintreeError(f"No column {name}.")', True),
        ('notify("Dropped" + count)', True),
        ('with progress("Growing"): pass', True),
        ('heading = "log loss"', True),
        ('line += " and more"', True),
        ('text = f"rule {number}"', True),
        ('text = _(f"{name}: none")', True),
        ("text = f\"{name}: {_('none')}\"", True),
        ('text = _("No column {name}.").format(name=name)', False),
        ('def f():\n    """Two words."""\n    assert x, "for a programmer"', False),
        ('key = "log_loss"', False),
    ],
)
def test_unmarked_english_is_recognised(code, is_found):
    assert any(sentences.english_in(code)) == is_found


def test_unmarked_english_is_recognised_in_pages():
    script = '// No message here\nsay(_("Zoom in"), "Zoom out", "card open");'
    assert list(sentences.english_in_script(script)) == [(2, "Zoom out")]
    page = '<p class="a b">{{ _("Fold all") }}</p>\n<b title="Unfold">{{ name }}</b>'
    assert list(sentences.english_in_template(page)) == [(2, "Unfold")]


def test_no_module_that_translates_takes_the_underscore_for_a_variable():
    for path in CATALOGUES.parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        if any(isinstance(node, ast.alias) and node.name == "_" for node in nodes):
            stored = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
            assert "_" not in {name.id for name in stored}, path


def test_a_page_embeds_just_the_translations_that_its_scripts_use(tmp_path, marked):
    def embedded(lang):
        path = gt.report(gt.example("weather"), path=tmp_path / f"{lang}.html", lang=lang, folds=2)
        page = path.read_text(encoding="utf-8")
        data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
        return re.search('<html lang="(.*?)"', page)[1], set(data["translations"])

    def is_in_report(file):
        of_the_editor = ("server.js", "chart.js", "keys.js", "editor.js")
        return file.endswith(".js") and not file.endswith(of_the_editor)

    in_scripts = {m.id for m in marked if any(is_in_report(file) for file, _ in m.locations)}
    assert embedded("zh") == ("zh-Hans", in_scripts)
    assert embedded("en") == ("en", set())


def test_a_new_language_is_one_file(tmp_path, monkeypatch):
    folder = shutil.copytree(CATALOGUES, tmp_path / "locale")
    (folder / "fr.po").write_text(
        'msgid ""\nmsgstr ""\n"Language: fr\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n'
        '"Plural-Forms: nplurals=2; plural=(n > 1);\\n"\n\n'
        'msgid "The finished tree"\nmsgstr "L\'arbre terminé"\n\n'
        'msgid "{count} row"\nmsgid_plural "{count} rows"\n'
        'msgstr[0] "{count} ligne"\nmsgstr[1] "{count} lignes"\n',
        encoding="utf-8",
    )
    monkeypatch.setattr(language, "CATALOGUES", folder)
    weather = gt.example("weather")
    assert "L'arbre terminé" in str(gt.steps(weather, lang="fr"))
    assert "14 lignes" in gt.export(gt.fit(weather), "mermaid", lang="fr")
    with pytest.raises(gt.GaintreeError, match="one of 'en', 'fr', 'zh'"):
        gt.steps(weather, lang="de")


def test_steps_keep_their_language_and_do_not_spread_it():
    chinese, english = (gt.steps(gt.example("weather"), lang=lang) for lang in ("zh", "en"))
    assert "逐步求解" in next(iter(chinese.blocks())).text
    assert current_language() == "en"
    with speaking("zh"):
        assert "step by step" in str(english)


@pytest.mark.parametrize("lang", languages())
def test_quoting_is_the_same_in_every_language(lang):
    with speaking(lang):
        shown = [show(text) for text in ("甲或缺失", "或未见值", "a or b", "缺失率")]
    assert shown == ['"甲或缺失"', '"或未见值"', '"a or b"', "缺失率"]


def test_only_what_is_shown_as_1_is_singular():
    amounts = (0, 0.004, 0.5, 0.999, 1, 1.004, 1.5, 2)
    assert [amount for amount in amounts if plural_count(amount) == 1] == [0.999, 1, 1.004]


def test_brackets_in_a_rule_follow_the_condition_and_not_its_words():
    rows = [
        {
            "drink": drink,
            "size": size,
            "y": "yes" if (drink, size) == ("tea or milk", "S") else "no",
        }
        for drink in ("tea or milk", "water")
        for size in ("S", "L") * 3
    ]
    premises = [rule.premise for rule in gt.fit(rows, "y", algorithm="id3").rules()]
    assert 'drink = "tea or milk" and size = S' in premises


def test_a_small_chinese_table_loads_nothing_slow():
    code = (
        "import sys, gaintree as gt; gt.set_language('zh'); str(gt.fit(gt.example('glasses')));"
        "sys.exit(' '.join({'babel', 'polars', 'numba'} & set(sys.modules)) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_english_loads_no_catalogue():
    code = (
        "import sys, gaintree as gt; str(gt.steps(gt.example('weather')));"
        "sys.exit('gaintree.catalogue' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
