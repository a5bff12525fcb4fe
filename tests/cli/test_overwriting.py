"""Nothing replaces a user's file with another format, or an editor's output by surprise."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

import gaintree as gt
from gaintree.cli import main
from gaintree.serving.output import OutputFile
from gaintree.serving.server import Server
from gaintree.serving.session import Session

SPLIT = {"version": 0, "action": "split", "node": 0, "column": 0}
EDIT = "edit example:penguins --no-browser"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gt.fit("example:penguins", algorithm="cart", max_depth=2).save("fitted.json")
    monkeypatch.setattr(Server, "run", lambda server: server._socket.close())
    return tmp_path


def run(command):
    with pytest.raises(SystemExit) as ended:
        main(command.split())
    return ended.value.code


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("fit example:weather -o first.json -o", "table.csv"),
        ("fit example:weather -o", "tree.JPG"),
        ("fit example:weather -o", "model.json.gz"),
        ("refresh fitted.json example:penguins -o", "book.xlsx"),
        ("export fitted.json --to sql -o", "table.csv"),
        ("export fitted.json --to svg -o", "tree.png"),
        ("report example:weather -o", "report.pdf"),
        ("predict fitted.json example:penguins -o", "scored.sav"),
        ("predict fitted.json example:penguins -o", "scored.xlsx.gz"),
        ("predict fitted.json example:penguins -o", "scored.csv.zip"),
        ("rules fitted.json --csv -o", "rules.xlsx"),
        ("rank example:weather --json -o", "table.csv"),
        (f"{EDIT} -o", "tree.png"),
    ],
)
def test_a_suffix_of_another_format_is_refused(folder, capsys, command, name):
    (folder / name).write_text("mine")
    assert run(f"{command} {name}") == 2
    assert "is the extension of another format" in capsys.readouterr().err
    assert (folder / name).read_text() == "mine"
    assert {path.name for path in folder.iterdir()} == {name, "fitted.json"}


def test_python_refuses_such_a_suffix_too(folder):
    with pytest.raises(
        gt.GaintreeError, match=r"\.png is the extension of another format.*gaintree\.export"
    ):
        gt.load("fitted.json").save("t.png")
    with pytest.raises(gt.GaintreeError, match=r"Use \.html"):
        gt.report("example:weather", path="t.csv")
    assert [path.name for path in folder.iterdir()] == ["fitted.json"]


@pytest.mark.parametrize(
    ("command", "name", "start"),
    [
        ("fit example:weather -a id3 -o", "tree.txt", "ID3 tree for play"),
        ("fit example:weather -o", "model.v2", '{\n "format"'),
        ("export fitted.json --to pmml -o", "model.xml", "<?xml"),
        ("rules fitted.json --json -o", "rules.txt", "[{"),
    ],
)
def test_a_fitting_or_unknown_suffix_is_written(folder, command, name, start):
    assert run(f"{command} {name}") == 0
    assert (folder / name).read_text(encoding="utf-8").startswith(start)


@pytest.mark.parametrize("options", ["", "--model other.json"])
@pytest.mark.parametrize(("length", "cause"), [(None, "would overwrite"), (300, "is incomplete")])
def test_the_editor_refuses_a_fitted_or_damaged_output(folder, capsys, options, length, cause):
    gt.fit("example:penguins", algorithm="cart", max_depth=1).save("other.json")
    path = folder / "fitted.json"
    path.write_bytes(content := path.read_bytes()[:length])
    assert run(f"{EDIT} {options} -o fitted.json") == 2
    assert cause in capsys.readouterr().err and path.read_bytes() == content
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize("options", ["", "--model fitted.json"])
def test_the_same_command_works_again_with_or_without_edits(folder, monkeypatch, options):
    command, opened = f"{EDIT} {options} -o policy.json", []
    assert run(command) == run(command) == 0
    construct = Server.__init__

    def with_an_edit(server, session, port):
        construct(server, session, port)
        opened.append(session.editor.model.n_leaves)
        fitted = session.editor.model.fitted
        largest = fitted.ends[fitted.outcomes.rows[fitted.ends].argmax()]
        session.edit(SPLIT | {"node": int(largest), "column": 2})

    monkeypatch.setattr(Server, "__init__", with_an_edit)
    assert run(command) == run(command) == 0
    first = 4 if options else 1
    assert [*opened, gt.load("policy.json").n_leaves] == [first, first + 1, first + 2]


def test_a_model_is_edited_in_place_when_it_is_named_twice():
    assert run(f"{EDIT} --model fitted.json -o ./fitted.json") == 0


@contextmanager
def another_editor(output):
    command = [sys.executable, "-m", "gaintree", *EDIT.split(), "-o", output]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("http")
            yield
        finally:
            process.send_signal(signal.SIGKILL)


def test_a_second_editor_is_refused_until_the_first_has_crashed(folder, capsys):
    (folder / "link.json").symlink_to("policy.json")
    with another_editor("policy.json"):
        for name in ("policy.json", "link.json", "policy.json"):
            assert run(f"{EDIT} -o {name}") == 2
            assert "Another editor is saving" in capsys.readouterr().err
    assert run(f"{EDIT} -o policy.json") == 0
    assert {path.name for path in folder.iterdir()} == {"fitted.json", "link.json", "policy.json"}


def test_an_edit_does_not_replace_what_another_program_wrote(folder):
    path = folder / "policy.json"
    session = Session(gt.edit("example:penguins"), OutputFile(path))
    session.edit(SPLIT)
    assert run("fit example:weather -o policy.json") == 0
    with pytest.raises(gt.GaintreeError, match="Another program has changed"):
        session.edit({"version": 1, "action": "undo"})
    assert gt.load(path).target == "play" and session.editor.n_edits == 1
    path.rename("weather.json")
    session.edit({"version": 1, "action": "undo"})
    assert json.loads(path.read_text())["target"]["name"] == "species"
