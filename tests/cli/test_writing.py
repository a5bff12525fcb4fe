"""What the command leaves behind: in logs, on full disks, when it is stopped, and in its cache."""

import csv
import json
import os
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import gaintree as gt
from gaintree.cli import main

COMMAND = [sys.executable, "-m", "gaintree"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and /dev")


@pytest.fixture
def model(tmp_path):
    gt.fit({"x": [1, 2, 3, 4]}, list("aabb"), "cart").save(tmp_path / "model.json")
    return str(tmp_path / "model.json")


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


@posix_only
@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/fd/1", "/dev/stderr", "link"])
def test_a_descriptor_is_appended_to(tmp_path, model, output):
    (tmp_path / "link").symlink_to("/dev/stdout")
    log = tmp_path / "log"
    log.write_text("before\n")
    with log.open("a") as stream:
        arguments = [*COMMAND, "predict", model, "-", "-o", output]
        subprocess.run(arguments, input=b"x\n1\n", stdout=stream, stderr=stream, cwd=tmp_path)
    assert log.read_text() == "before\nx,prediction\n1,a\n"


@posix_only
@pytest.mark.parametrize(("name", "n_parts"), [("o.parquet", 1), ("o.parquet", 9), ("o.csv", 1)])
@pytest.mark.parametrize("limit", [1000, 100_000])
def test_a_failed_write_exits_1_and_leaves_nothing(tmp_path, model, name, n_parts, limit):
    import resource

    for folder in ("in", "out"):
        (tmp_path / folder).mkdir()
    for part, x in enumerate(np.random.default_rng(0).random((n_parts, 36_000 // n_parts))):
        pl.DataFrame({"x": x}).write_parquet(tmp_path / "in" / f"{part}.parquet")
    output = tmp_path / "out" / name
    output.write_text("old")
    result = subprocess.run(
        [*COMMAND, "predict", model, tmp_path / "in", "-o", output],
        capture_output=True,
        text=True,
        env=os.environ | {"TMPDIR": str(output.parent), "GAINTREE_COMPILE": "never"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.returncode == 1
    assert result.stderr.startswith("error: Cannot write") and result.stderr.count("\n") == 1
    assert [p for p in output.parent.rglob("*") if p.is_file()] == [output]
    assert output.read_text() == "old" and not list(output.parent.glob("gaintree-*"))


def test_a_wrong_folder_is_still_bad_input(tmp_path, model):
    with pytest.raises(SystemExit, match="2"):
        main(["predict", model, "--row", "x=1", "-o", str(tmp_path / "absent" / "o.csv")])


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_nothing(tmp_path, model, name):
    import time

    folder, number = tmp_path / "out", getattr(signal, name)
    folder.mkdir()
    with subprocess.Popen(
        [*COMMAND, "predict", model, "-", "-o", folder / "o.csv"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while not any(folder.iterdir()):  # the draft, which waits for standard input
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    assert not any(folder.iterdir())


def predict(*arguments):
    with pytest.raises(SystemExit, match="0"):
        main(["predict", *map(str, arguments)])


def test_one_row_is_written(tmp_path, capsys):
    model, output = tmp_path / "model.json", tmp_path / "o.csv"
    gt.fit("example:weather", algorithm="id3", bins={"humidity": [80]}).save(model)
    predict(model, "--row", "outlook=overcast", "--proba", "-o", output)
    assert rows_of(output) == [
        ["outlook", "prediction", "probability_no", "probability_yes"],
        ["overcast", "yes", "0.0", "1.0"],
    ]
    assert capsys.readouterr().out.startswith("play = yes")
    predict(model, "--row", "outlook=overcast", "-o", "-")
    assert capsys.readouterr().out == "outlook,prediction\novercast,yes\n"


def test_unused_nested_columns_pass_through(tmp_path, model):
    rows = [{"x": 1, "more": {"名": [1, None]}}, {"x": 3.5, "more": ["=1"]}, {"x": 4}]
    table = tmp_path / "t.jsonl"
    table.write_text("\n".join(map(json.dumps, rows)))
    predict(model, table, "-o", tmp_path / "o.csv")
    assert rows_of(tmp_path / "o.csv")[1:] == [
        ["1", '{"名": [1, null]}', "a"],
        ["3.5", '["=1"]', "b"],
        ["4", "", "b"],
    ]
    predict(model, table, "--why", "-o", tmp_path / "o.parquet")
    written = pl.read_parquet(tmp_path / "o.parquet")
    assert written["x"].to_list() == [1, 3.5, 4]
    assert json.loads(written["more"][0]) == rows[0]["more"]


def test_a_damaged_cache_is_compiled_again(tmp_path, model):
    program = f"import gaintree; print(*gaintree.load({model!r}).predict([[1], [4]]))"
    cache = tmp_path / "cache"
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache), "GAINTREE_COMPILE": "always"}

    def check():
        assert subprocess.check_output([sys.executable, "-c", program], env=env).split() == [
            b"a",
            b"b",
        ]

    check()
    for pattern in ("*.nbi", "*.nbc"):
        files = list(cache.rglob(pattern))
        for path in files:
            path.write_bytes(b"")
        check()
        assert files and all(path.stat().st_size for path in files)
    for path in list(cache.rglob("*.nbi")):  # a folder in its place stops even root
        path.unlink()
        path.mkdir()
    check()


def run(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, arguments)))
    return ended.value.code


def test_fit_writes_what_each_suffix_tells(tmp_path):
    paths = [tmp_path / name for name in ("m.json", "m.png", "m.sql", "m.model")]
    assert run("fit", "example:weather", *(f"-o{path}" for path in paths)) == 0
    assert paths[1].read_bytes().startswith(b"\x89PNG")
    assert paths[2].read_text() == gt.export(gt.load(paths[0]), "sql")
    assert paths[3].read_bytes() == paths[0].read_bytes()


@pytest.mark.parametrize("command", ["rules", "segments", "rank", "steps", "evaluate"])
def test_a_result_is_written_as_it_is_printed(command, model, tmp_path, capsys):
    source = model if command in ("rules", "segments") else "example:weather"
    forms = {"txt": [], "json": ["--json"]}
    if command != "evaluate":
        forms["md"] = ["--markdown"]
    for suffix, flags in forms.items():
        assert run(command, source, *flags) == run(command, source, "-o", tmp_path / f"r.{suffix}")
        assert (tmp_path / f"r.{suffix}").read_text(encoding="utf-8") == capsys.readouterr().out
    has_csv = command not in ("steps", "evaluate")
    assert run(command, source, "-o", tmp_path / "r.csv") == (0 if has_csv else 2)
    assert not has_csv or (tmp_path / "r.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert run(command, source, "-o", tmp_path / "r.docx") == 2
    assert run(command, source, "-o", tmp_path / "r.html") == 0
    assert "</table>" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert run("rules", model, "-o", model) == 2 and gt.load(model).n_leaves == 2


def test_a_handout_holds_the_rows_the_steps_and_the_picture_as_text():
    table = {"<b>": ["<script>", "x", "x"], "note": ["secret"] * 3, "y": ["是", "否", "否"]}
    page = gt.steps(table, ignore="note", lang="zh").to_html()
    assert page.index("&lt;script&gt;</td>") < page.index("<math") < page.index("<svg")
    assert '<html lang="zh-Hans">' in page
    assert not any(text in page for text in ("<script", "<b>", "secret"))


def test_a_terminal_gets_only_the_top_of_a_large_tree(tmp_path, capsys, monkeypatch):
    random = np.random.default_rng(0)
    table = pl.DataFrame({"x": random.random(600), "y": random.random(600) < 0.5})
    table.write_csv(tmp_path / "noise.csv")
    lengths = []
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stdout, "isatty", lambda is_terminal=is_terminal: is_terminal)
        assert run("fit", tmp_path / "noise.csv", "-a", "cart") == 0
        printed = capsys.readouterr().out
        assert ("--max-leaves" in printed) == is_terminal
        lengths.append(printed.count("\n"))
    assert lengths[0] > 400 and 20 < lengths[1] < 80
