import http.client
import json
import os
import random
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

import gaintree as gt
from gaintree.serving import views
from tests.editing.tables import rows_of

SPLIT = {"version": 0, "action": "split", "node": 0, "column": 0}


def post(address, call, body, query=None, method="POST", **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=120)
    body = body if isinstance(body, bytes) else json.dumps(body)
    connection.request(method, f"/{call}?{parts.query if query is None else query}", body, headers)
    response = connection.getresponse()
    return response.status, response.read()


@pytest.mark.parametrize(
    "sender",
    [
        {"query": ""},
        {"query": "token=%E5%AF%86"},
        {"Host": "other.example"},
        {"Host": "127.0.0.1.example:80"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
    ],
)
def test_only_its_own_page_is_answered(serve, sender, tmp_path):
    address, session = serve(rows_of(0), "y")
    assert post(address, "", b"", method="GET", **sender)[0] == 403
    assert post(address, "edit", SPLIT, **sender)[0] == 403
    assert session.editor.n_edits == 0 and not list(tmp_path.iterdir())


def test_a_bad_request_names_its_cause_and_changes_nothing(serve):
    address, session = serve(rows_of(0), "y")
    for call, body, status, cause in [
        ("edit", b"{", 400, "JSON object"),
        ("edit", b"[" * 100_000, 400, "JSON object"),
        ("edit", b" " * (1 << 20) + b"{}", 413, "too large"),
        ("edit", SPLIT | {"action": "save"}, 400, "'action'"),
        ("edit", SPLIT | {"node": 4}, 400, "no node 4"),
        ("edit", SPLIT | {"column": -1}, 400, "'column'"),
        ("edit", SPLIT | {"at": "soon"}, 400, "one threshold"),
        ("edit", SPLIT | {"version": 3}, 409, "another tab"),
        ("download", {"version": 0, "kind": "sql", "dialect": "x"}, 400, "dialect"),
        ("../model.json", {}, 404, "no such page"),
    ]:
        answer = post(address, call, body)
        assert answer[0] == status and cause in json.loads(answer[1])["error"]
    assert session.editor.n_edits == 0


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_random_requests_are_answered_or_refused(serve, n_classes, tmp_path):
    rng, (address, session) = random.Random(n_classes), serve(rows_of(1, 80, n_classes), "y")
    odd = [
        None,
        True,
        -1,
        10**30,
        1e308,
        float("nan"),
        "",
        "\ud800",
        "1e999",
        [],
        [[]],
        [[[0]]],
        {},
    ]
    sound = {
        "action": ["split", "split", "split", "prune", "grow", "answer", "undo", "redo"],
        "node": [0, 0, 1, 2, 3, 5],
        "column": range(6),
        "at": [None, None, "40", 0.5, "2024-05-01", "missing", [[0], [1]], [[0, 1], [2], [3]]],
        "missing": [None, None, None, 0, 1, "own", "blend"],
        "answer": [0, 1, "2.5", None],
        "max_leaves": [None, 3],
        "kind": ["model", "sql", "script"],
        "dialect": ["sqlite", "duckdb"],
    }
    version, n_answered = 0, 0
    for _ in range(int(os.environ.get("GAINTREE_FUZZ", 150))):
        body = {k: rng.choice(odd if rng.random() < 0.06 else each) for k, each in sound.items()}
        call = rng.choice(["edit", "edit", "edit", "candidates", "preview", "profile", "download"])
        before = session.editor
        status, answer = post(address, call, body | {"version": version})
        assert status in (200, 400), (call, body, answer)
        n_answered += status == 200
        if status == 200 and call != "download":
            json.loads(answer, parse_constant=pytest.fail)
        if (status, call) == (200, "edit"):
            version = json.loads(answer)["version"]
        if session.editor is not before:
            assert (status, call) == (200, "edit")
            assert gt.load(tmp_path / "model.json").to_dict() == session.editor.model.to_dict()
    assert n_answered > 30


def test_an_edit_that_cannot_be_shown_or_saved_is_not_made(serve, tmp_path, monkeypatch):
    address, session = serve(rows_of(0), "y", algorithm="cart")
    monkeypatch.setattr(views, "MAX_LEAVES", 5)
    assert b"at most 5" in post(address, "edit", SPLIT | {"action": "grow"})[1]
    (tmp_path / "model.json").mkdir()
    assert b"Cannot write" in post(address, "edit", SPLIT)[1]
    assert session.editor.n_edits == 0


def test_an_edit_that_changes_nothing_is_no_step_to_undo(serve):
    rows = rows_of(0)
    address, session = serve(rows, "y", model=gt.fit(rows, "y", "cart", max_leaves=2))
    assert b"changes nothing" in post(address, "edit", SPLIT | {"action": "prune", "node": 1})[1]
    assert session.editor.n_edits == 0
    for action in ("split", "grow"):
        for _ in range(2):
            post(address, "edit", SPLIT | {"action": action, "version": session.editor.n_edits})
    assert (
        b"changes nothing"
        in post(
            address,
            "edit",
            SPLIT
            | {
                "action": "answer",
                "node": session.editor.model.fitted.tree.n_nodes - 1,
                "version": 2,
            },
        )[1]
    )
    assert session.editor.n_edits == 2


@pytest.mark.parametrize(
    ("cells", "typed", "meant"),
    [
        ([900, 200_000], "120,000", 120_000),
        ([900, 200_000], "１，５００", 1500),
        (["$900.50", "$200,000"], "$1,500", 1500),
        (["0,5", "1.600,5"], "1,500", 1.5),
        (["0,5", "1.600,5"], "1.125", 1.125),  # as the slider sends it
    ],
)
def test_a_cut_is_typed_as_the_page_or_the_table_writes_it(serve, cells, typed, meant):
    address, session = serve({"x": cells * 9, "y": ["a", "b"] * 9}, "y")
    assert post(address, "edit", SPLIT | {"at": typed})[0] == 200
    assert session.editor.model.fitted.tree.threshold[0] == meant


def test_an_old_address_gets_a_sentence(serve):
    address, _session = serve(rows_of(0), "y")
    status, text = post(address, "", b"", query="token=old", method="GET")
    assert status == 403 and text.startswith(b"Open the whole address")


def edit_once(folder, body, stop):
    command = [sys.executable, "-m", "gaintree", "edit", "example:penguins", "-o", "m.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    heeding = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with subprocess.Popen([*command, "--no-browser"], cwd=folder, **pipes, **heeding) as process:
        try:
            assert post(process.stdout.readline().strip(), "edit", body)[0] == 200
        finally:
            process.send_signal(stop)
        return (*process.communicate(timeout=60), process.returncode)


def test_stopping_the_command_loses_no_edit_and_the_next_goes_on(tmp_path):
    assert edit_once(tmp_path, SPLIT, signal.SIGINT)[2] == 0
    script, said, _code = edit_once(tmp_path, SPLIT | {"node": 1, "column": 2}, signal.SIGTERM)
    assert "Continuing with the edited tree" in said and "Traceback" not in said
    repeated = {}
    exec(script, repeated)
    assert repeated["model"].n_leaves == 3
    assert repeated["model"].to_dict() == gt.load(tmp_path / "m.json").to_dict()
    assert [path.name for path in tmp_path.iterdir()] == ["m.json"]
