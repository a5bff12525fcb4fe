"""Compiling goes on when Numba's private names change, or when no cache can be kept."""

import numba
import pytest

from gaintree.kernels import compiler
from gaintree.kernels.compiler import _NEWEST_TRIED, _OLDEST_TRIED
from tests.test_installing import run_python

# The kernel of `table_costs` is quick to compile, yet takes a named tuple and calls other kernels.
PROGRAM = """
import sys
import numba
import numpy as np
from gaintree.kernels import compiler, criteria, impurity
compiler.say_on_terminal = print
{change}
print(impurity.table_costs(criteria.criterion_of(criteria.ENTROPY), np.array([[2.0, 2], [3, 0]])))
print("compiled:", bool(impurity.cost_lists.for_work(1).signatures))
whole = sys.modules.get("gaintree.kernels.whole_program")
print("as one program:", bool(whole and criteria.term in whole.KernelPipeline.inlined))
"""


@pytest.fixture
def compile_after(tmp_path):
    """Compile a kernel in a new process with an empty cache, after running the code `change`."""

    def compile_after(change=""):
        program = PROGRAM.format(change=change)
        variables = {"GAINTREE_COMPILE": "always", "NUMBA_CACHE_DIR": str(tmp_path)}
        printed = run_python("-c", program, **variables)
        assert "[4. 0.]" in printed
        return printed

    return compile_after


def test_a_tried_numba_compiles_one_program_and_only_once(compile_after):
    is_tried = _OLDEST_TRIED <= numba.version_info.short <= _NEWEST_TRIED
    first, second = compile_after(), compile_after()
    assert "This happens once" in first and f"as one program: {is_tried}" in first
    assert "Compiling" not in second and "compiled: True" in second


@pytest.mark.parametrize(
    "change",
    [
        "compiler._NEWEST_TRIED = (0, 0)",
        "del numba.core.codegen.JITCodeLibrary",
        # Numba itself needs its real names, so our pipeline is made to ask for one that is absent.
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


def test_only_the_first_run_waits_long_for_uncompiled_code(tmp_path, monkeypatch):
    monkeypatch.delenv(compiler.MODE_VARIABLE, raising=False)
    monkeypatch.setattr(compiler, "_CACHE_FOLDER", tmp_path)
    monkeypatch.setattr(compiler.EntryPoint, "_compile", lambda self: "compiled")

    def compiles_in_a_new_run(seconds):
        entry_point = compiler.large_entry_point(sum)
        return entry_point.for_work(seconds / compiler._SECONDS_PER_STEP) == "compiled"

    assert [compiles_in_a_new_run(each) for each in (1, 20, 4, 4, 1)] == [0, 1, 0, 1, 0]
