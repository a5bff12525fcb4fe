"""The command, and the library, as whole processes."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import gaintree as gt

COMMAND = [sys.executable, "-m", "gaintree"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, fork or a terminal")


def run(*arguments, command=COMMAND, env=(), **options):
    return subprocess.run(
        [*command, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | dict(env),
        timeout=240,
        **options,
    )


def python(program, **options):
    result = run("-c", program, command=[sys.executable], **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_fit_show_and_predict(tmp_path):
    model = tmp_path / "weather.json"
    fit = run("fit", "example:weather", "-a", "id3", "--bin", "humidity=80", "-o", model)
    assert "Target: play (classification" in fit.stdout
    assert "Training accuracy" in fit.stdout
    assert str(gt.load(model)) in fit.stdout
    assert str(gt.load(model)) in run("show", model).stdout
    assert json.loads(run("show", model, "--json").stdout) == gt.load(model).to_dict()
    scored = run("predict", model, "-", "--proba", input="windy,humidity,outlook\nfalse,85,sunny\n")
    assert scored.stdout.splitlines() == [
        "windy,humidity,outlook,prediction,probability_no,probability_yes",
        "false,85,sunny,no,1.0,0.0",
    ]
    one = run("predict", model, "--row", "outlook=sunny", "--row", "humidity=70")
    assert one.returncode == 0, one.stderr
    assert one.stdout.startswith("play = yes, because:\n  outlook = sunny (yes: 40% of 5 rows)\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "nothing.csv"], "nothing.csv"),
        (["fit", "example:weather", "-t", "pley"], "Did you mean 'play'"),
        (["fit", "example:weather", "--bin", "humidity"], "temperature=70,80"),
        (["fit", "example:weather", "--max-depth", "deep"], "--max-depth"),
        (["show", gt.example("weather")], "not a saved model"),
    ],
)
def test_bad_input_exits_2_with_the_cause(arguments, message):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_model_never_overwrites_its_table(tmp_path):
    table = shutil.copy(gt.example("weather"), tmp_path / "weather.csv")
    result = run("fit", table, "-o", table)
    assert result.returncode == 2 and "overwrite the input" in result.stderr
    assert table.read_bytes() == gt.example("weather").read_bytes()


def test_every_command_has_help_with_examples():
    from typer.testing import CliRunner

    from gaintree.cli import COMMANDS, build_app

    for name in COMMANDS:
        assert f"  gaintree {name} " in CliRunner().invoke(build_app(), [name, "--help"]).output


def test_a_small_fit_imports_nothing_heavy():
    result = run("-X", "importtime", *COMMAND[1:], "fit", "example:weather", command=COMMAND[:1])
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "gaintree.learn.learners.compact" in imported or "gaintree.learn.training" in imported
    assert not imported & {"numba", "sklearn", "pandas", "scipy"}


def test_chinese_survives_an_ascii_locale():
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "眼镜 = 没眼镜 -> 男" in run("fit", "example:glasses", env=ascii_only).stdout


def test_text_cannot_drive_the_terminal():
    table = "g\x1b[2J,y\n" + "p\x1b]0;x\x07,a\nq\x9b,b\n" * 3
    for extra, escaped in (([], r'"q\x9b" -> b'), (["--json"], r'["q\u009b"]')):
        result = run("fit", "-", *extra, input=table)
        assert result.returncode == 0 and escaped in result.stdout
        assert not set(result.stdout + result.stderr) & {"\x1b", "\x07", "\x9b"}


@pytest.mark.usefixtures("compiled")
def test_a_deep_tree_prints_as_json_and_into_a_closed_pipe(tmp_path):
    model = tmp_path / "deep.json"
    gt.fit({"x": list(range(4800))}, list("aabb" * 1200), "cart").save(model)
    assert run("show", model, "--json").stdout.count('"column"') == 2399
    for command, title in (("show", b"CART tree for "), ("rules", b"Rules for ")):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*COMMAND, command, model], **pipes) as process:
            assert process.stdout.readline().startswith(title)
            process.stdout.close()
            assert process.stderr.read() == b""


@posix_only
def test_a_long_fit_shows_progress_and_stops_at_ctrl_c():
    import pty

    program = """
import numpy as np, gaintree as gt
table = np.random.default_rng(0).normal(size=(400_000, 10))
gt.fit(table, np.arange(len(table)) % 2, "cart", max_depth=2)
gt.fit(np.arange(4e5)[:, None], np.arange(4e5) % 2 > 0, "cart")  # far too deep to finish
"""
    terminal, end = pty.openpty()
    with subprocess.Popen([sys.executable, "-c", program], stderr=end) as process:
        try:
            os.close(end)
            shown = b""
            while shown.count(b"Growing [") < 3:
                shown += os.read(terminal, 1024)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=20) == -signal.SIGINT
        finally:
            process.kill()
            os.close(terminal)


@posix_only
def test_threads_and_forks_agree():
    python("""
import multiprocessing, numpy as np, gaintree as gt
from concurrent.futures import ThreadPoolExecutor
table = np.random.default_rng(0).normal(size=(60_000, 4))
labels = table[:, 0] * table[:, 1] > 0.1
def work(_):
    model = gt.fit(table, labels, n_jobs=2)
    return str(model), model.predict(table).tobytes()
with ThreadPoolExecutor(6) as pool:
    results = set(pool.map(work, range(12)))
with multiprocessing.get_context("fork").Pool(2) as pool:
    results |= set(pool.map(work, range(2)))
assert len(results) == 1
""")


@posix_only
def test_cold_processes_and_an_install_that_cannot_be_written(tmp_path):
    """Two processes fill one empty cache at once, while a third has nowhere to keep one."""
    package = tmp_path / "site" / "gaintree"
    shutil.copytree(Path(gt.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    blocked = package / "kernels" / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    program = """
import numpy as np, gaintree as gt
model = gt.fit({"x": [1, 2, 3, 4]}, list("aabb"), "cart")
print((model.predict(np.tile([[1.0], [4.0]], (2_000_000, 1))) == "a").sum())
"""
    homes = [tmp_path / "home", tmp_path / "home", blocked]
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", program],
            stdout=subprocess.PIPE,
            env=os.environ
            | {"PYTHONPATH": str(package.parent), "HOME": str(home), "XDG_CACHE_HOME": str(home)},
        )
        for home in homes
    ]
    assert [process.communicate(timeout=240)[0] for process in processes] == [b"2000000\n"] * 3
    assert list((tmp_path / "home").rglob("*.nbi"))
