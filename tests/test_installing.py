"""gaintree in surroundings that differ from a fresh install of the newest packages."""

import os
import subprocess
import sys
from importlib import metadata

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree as gt
from gaintree import errors
from gaintree.learn.learners.rules.bitsets import _count_bits_by_adding

# The kernel of `table_costs` is quick to compile, yet takes a named tuple and calls other kernels.
COMPILE_A_KERNEL = """
import numba
import numpy as np
from gaintree.kernels import compiler, criteria, impurity
compiler.say_on_terminal = print
{change}
print(impurity.table_costs(criteria.criterion_of(criteria.ENTROPY), np.array([[2.0, 2], [3, 0]])))
print("compiled:", bool(getattr(impurity.cost_lists.for_work(1), "signatures", None)))
whole_program = sys.modules.get("gaintree.kernels.whole_program")
print("as one program:", bool(whole_program and impurity.term in whole_program.KernelPipeline.inlined))
"""


def run_python(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=os.environ | variables
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture
def compile_after(tmp_path):
    """Compile a kernel in a new process with an empty cache, after running the code `change`."""

    def compile_after(change="", **variables):
        program = "import sys" + COMPILE_A_KERNEL.format(change=change)
        variables |= {"GAINTREE_COMPILE": "always", "NUMBA_CACHE_DIR": str(tmp_path)}
        printed = run_python("-c", program, **variables)
        assert "[4. 0.]" in printed
        return printed

    return compile_after


def test_a_tried_numba_compiles_one_program_and_only_once(compile_after):
    import numba

    from gaintree.kernels.compiler import _NEWEST_TRIED, _OLDEST_TRIED

    is_tried = _OLDEST_TRIED <= numba.version_info.short <= _NEWEST_TRIED
    first, second = compile_after(), compile_after()
    assert "This happens once" in first and f"as one program: {is_tried}" in first
    assert "Compiling" not in second and "compiled: True" in second


@pytest.mark.parametrize(
    "change",
    [
        "compiler._NEWEST_TRIED = (0, 0)",
        "del numba.core.codegen.JITCodeLibrary",
        # Numba keeps the name for its own use, so only our pipeline finds it gone.
        "if whole := compiler._whole_program(): whole._Program._optimize_final_module = "
        "lambda self: self._codegen._renamed",
    ],
    ids=["an untried version", "a name gone on import", "a name gone on compiling"],
)
def test_a_changed_numba_compiles_in_its_own_way(compile_after, change):
    printed = compile_after(change)
    assert "compiled: True" in printed and "as one program: False" in printed


def test_a_private_option_that_numba_lacks_is_left_out(compile_after):
    assert "compiled: True" in compile_after("compiler._PRIVATE_OPTIONS['_renamed'] = True")


def test_without_a_cache_folder_the_message_says_what_to_do(compile_after):
    refuse = "def refuse(self): raise PermissionError\n"
    change = refuse + "numba.core.caching._CacheLocator.ensure_cache_path = refuse"
    printed = compile_after(change)
    assert "Set NUMBA_CACHE_DIR" in printed and "happens once" not in printed
    assert "compiled: True" in printed


def test_with_numba_switched_off_a_fit_gives_the_same_tree():
    command = ("-m", "gaintree", "fit", "example:penguins")
    printed = run_python(*command, NUMBA_DISABLE_JIT="1", GAINTREE_COMPILE="always")
    assert str(gt.fit("example:penguins")) in printed


def test_the_command_runs_without_docstrings():
    command = ("-OO", "-m", "gaintree")
    assert "predict" in run_python(*command, "-h")
    assert "--max-leaves" in run_python(*command, "fit", "-h")
    assert str(gt.fit("example:weather")) in run_python(*command, "fit", "example:weather")


@pytest.mark.parametrize(
    "use", ["gaintree.CARTClassifier", "import gaintree.estimators.trees", "gaintree.from_sklearn(0, 0)"]
)
def test_an_old_optional_package_is_named_with_its_version(tmp_path, use):
    (record := tmp_path / "scikit_learn-1.5.2.dist-info").mkdir()
    (record / "METADATA").write_text("Name: scikit-learn\nVersion: 1.5.2\n", encoding="utf-8")
    program = f"""if True:
        import gaintree, sys; sys.path.insert(0, sys.argv[1])
        try: {use}
        except gaintree.GaintreeError as error: print(error)
    """
    printed = run_python("-c", program, tmp_path)
    assert "needs scikit-learn>=1." in printed and "version 1.5.2 is installed" in printed
    assert 'pip install ".[sklearn]"' in printed


@pytest.mark.parametrize("version", ["1.6.0", "1.10.0", "2.0.dev0"])
def test_a_new_enough_optional_package_is_accepted(monkeypatch, version):
    required = ["numpy>=99", "scikit-learn>=1.6; extra == 'sklearn'", "onnx>=99; extra == 'onnx'"]
    monkeypatch.setattr(metadata, "requires", lambda name: required)
    monkeypatch.setattr(metadata, "version", lambda name: version)
    assert errors._outdated_package.__wrapped__("sklearn") is None
    assert errors._outdated_package.__wrapped__("onnx") == ("onnx>=99", version)


def test_bits_are_counted_without_numpy_2():
    words = np.random.default_rng(0).integers(0, 2**64, (3, 50), np.uint64)
    words[0, :2] = 0, 2**64 - 1
    expected = [[word.bit_count() for word in row] for row in words.tolist()]
    assert _count_bits_by_adding(words).tolist() == expected


@pytest.mark.parametrize("name", ["t.parquet", "."], ids=["file", "folder"])
def test_stored_periods_are_read_or_a_newer_polars_is_asked_for(tmp_path, name):
    frame = pd.DataFrame({"p": pd.period_range("2020-01", periods=4, freq="M"), "y": list("aabb")})
    frame.to_parquet(tmp_path / "t.parquet")
    if hasattr(pl, "Extension"):
        assert str(gt.fit(tmp_path / name, "y", "cart")) == str(gt.fit(frame, "y", "cart"))
    else:
        with pytest.raises(gt.GaintreeError, match="pip install --upgrade polars"):
            gt.fit(tmp_path / name, "y", "cart")
