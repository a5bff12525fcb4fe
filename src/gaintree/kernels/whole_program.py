"""A Numba pipeline that optimises an entry point and its kernels once, as one program.

Numba's own pipeline optimises each function with all that it calls and makes machine code of it, so
a kernel five calls down is compiled five times. Here `KernelPipeline` stops at unoptimised LLVM
code, and `ProgramPipeline` links that into the entry point and optimises the result. Seeing the
whole also lets LLVM drop the arguments that a kernel does not use, of which a tuple of arrays has
dozens.

This relies on Numba's inner workings, so `compiler.py` uses it only with the versions tested, and
only if a trial shows that it `works`.
"""

import zlib
from collections.abc import Callable
from copy import copy
from functools import cache
from graphlib import TopologicalSorter
from typing import Any, ClassVar

from llvmlite import ir
from numba import njit, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import models, register_jitable, register_model, typeof_impl

from gaintree.collection import collection_paused
from gaintree.kernels.records import (
    Criterion,
    NodeBuffers,
    Scratch,
    Targets,
    TreeBuffers,
    Workspace,
)

# Numba's passes for closures, array expressions, literals and exceptions. No kernel has any of
# these, so the passes are skipped.
_IDLE_PASSES = {
    "with_lifting",
    "inline_closure_likes",
    "rewrite_semantic_constants",
    "dead_branch_prune",
    "make_function_op_code_to_jit_function",
    "inline_inlinables",
    "find_literally",
    "literal_unroll",
    "LiteralPropagation",
    "inline_overloads",
    "nopython_rewrites",
}


class _Bundle(types.NamedTuple):
    """The Numba type of a named tuple that is passed as one value.

    Numba would otherwise take the tuple apart at every call, and put it together again.
    """


@register_model(_Bundle)
class _BundleModel(models.TupleModel):
    """How a `_Bundle` is represented in LLVM code."""

    def get_value_type(self) -> Any:
        """Return a named struct, since LLVM's text spells out an unnamed one at each use."""
        name = f"{self.fe_type.instance_class.__name__}.{zlib.crc32(self.fe_type.name.encode())}"
        if (named := ir.global_context.get_identified_type(name)).is_opaque:
            named.set_body(*super().get_value_type().elements)
        return named

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


def _bundle_of(value: tuple[Any, ...], context: Any) -> _Bundle:
    return _Bundle([typeof_impl(field, context) for field in value], type(value))


for _kind in (Criterion, NodeBuffers, Scratch, Targets, TreeBuffers, Workspace):
    typeof_impl.register(_kind, _bundle_of)


class _Library(JITCodeLibrary):
    """A unit of LLVM code whose functions are not optimised one by one."""

    def _optimize_functions(self, module: Any) -> None:
        """Leave optimising to `_Program`, and only set the data layout."""
        module.data_layout = self._codegen._data_layout


class _Kernel(_Library):
    """A kernel's LLVM code, which gets no machine code until an entry point links it in."""

    is_inlined = False

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if self.is_inlined and not function.is_declaration:
                function.attributes.add("alwaysinline")
        super().add_ir_module(module)

    def finalize(self) -> None:
        self._finalized = True


class _Program(_Library):
    """An entry point's LLVM code, linked with every kernel that it reaches and optimised once."""

    def finalize(self) -> None:
        callees, reached = {}, [self]
        for library in reached:
            callees[library] = library._linking_libraries if isinstance(library, _Library) else []
            reached += [callee for callee in callees[library] if callee not in reached]
        # Callers first, since a function is taken in only if something already asks for it.
        self._linking_libraries = list(TopologicalSorter(callees).static_order())[-2::-1]
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        builder = self._codegen._pass_builder(opt=2)
        builder.getModulePassManager().run(self._final_module, builder)


@cache
def _remembering(context: Any) -> Any:
    """Copy a typing context so that it caches the type of each call.

    Numba's own tries every template each time that it meets a call.
    """
    twin, resolve = copy(context), cache(lambda f, a: context.resolve_function_type(f, a, {}))

    def resolve_call(function: Any, arguments: Any, named: Any) -> Any:
        if named or not all(isinstance(argument, types.Type) for argument in arguments):
            return context.resolve_function_type(function, arguments, named)
        return resolve(function, tuple(arguments))

    twin.resolve_function_type = resolve_call
    return twin


class _Pipeline(Compiler):
    """Numba's compiler, with one of the libraries above and without the idle passes."""

    library: type[_Library]

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.typingctx = _remembering(state.typingctx)
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0].name() not in _IDLE_PASSES]
        return [pipeline]


class ProgramPipeline(_Pipeline):
    """Compiles an entry point."""

    library = _Program

    def compile_extra(self, function: Any) -> Any:
        with collection_paused():
            return super().compile_extra(function)

    # Python maps memory for its stack each time that a deep recursion passes the end of a block.
    # After one frame this large, the block has room for all of the compiler's.
    compile_extra.__code__ = compile_extra.__code__.replace(co_stacksize=(1 << 17) + 1)


class KernelPipeline(_Pipeline):
    """Compiles a kernel as far as LLVM code. `inlined` holds the functions to inline."""

    library = _Kernel
    inlined: ClassVar[set[Any]] = set()

    def define_pipelines(self) -> Any:
        pipelines, state = super().define_pipelines(), self.state
        # Numba's own flag for this would compile every callee twice, with it and without.
        state.library.is_inlined = state.func_id.func in self.inlined
        # Python never calls it, so any new built-in function can stand for its machine code.
        state.targetctx.get_executable = lambda *_: [].copy
        return pipelines


def register_kernel(function: Callable[..., Any], is_inlined: bool, **options: Any) -> None:
    """Let entry points call `function`, which `KernelPipeline` compiles with these options."""
    if is_inlined:
        KernelPipeline.inlined.add(function)
    register_jitable(pipeline_class=KernelPipeline, **options)(function)


def _trial_kernel(number: int) -> int:
    return number + 1


def _trial_program(number: int) -> int:
    return 2 * _trial_kernel(number)


@cache
def works(**options: Any) -> bool:
    """Whether a tiny program compiles with these pipelines, and then gives the right result.

    The trial must come before any real kernel is registered, since that cannot be undone.
    """
    try:
        register_kernel(_trial_kernel, is_inlined=True, **options)
        compiled = njit(pipeline_class=ProgramPipeline, **options)(_trial_program)
        return bool(compiled(20) == _trial_program(20))
    except Exception:  # a changed private name can raise anything
        return False
