"""Machine code for an entry point of the engine and all that it calls, as one LLVM module.

`numba.njit` optimizes and emits each function separately, with a copy of all of its callees linked
in, which takes most of its time. Here numba only translates each function to LLVM IR, once, and
LLVM optimizes the whole module once.
"""

# mypy: allow-untyped-calls, disable-error-code="attr-defined, import-untyped"

import inspect
from collections.abc import Callable, Iterable
from functools import cache, wraps
from typing import Any

import llvmlite.binding as llvm
from numba import config, types
from numba.core import ir, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, Flags, compile_extra
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from numba.core.targetconfig import ConfigStack
from numba.extending import lower_builtin, type_callable

import sfopt.battles.record_lowering  # noqa: F401
from sfopt.battles.inlining import INLINED_FUNCTIONS

Function = Callable[..., Any]

# The engine has no closures, generators, exceptions or reference counts for other passes to handle.
UNTYPED_PASSES: tuple[Any, ...] = (untyped_passes.TranslateByteCode, untyped_passes.FixupArgs)
TYPED_PASSES = (
    typed_passes.NopythonTypeInference,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class Pipeline(CompilerBase):
    """Runs the passes without a pass manager, which formats every argument's type for each pass."""

    def _compile_core(self) -> Any:
        with ConfigStack().enter(self.state.flags.copy()):
            for pass_class in UNTYPED_PASSES:
                pass_class().run_pass(self.state)
            _fold_global_numbers(self.state.func_ir)
            _replace_builtins(self.state.func_ir)
            for pass_class in TYPED_PASSES:
                pass_class().run_pass(self.state)
        return self.state.cr


def _fold_global_numbers(function_ir: Any) -> None:
    """Replace global numbers with constants, or their literal types would require SSA form."""
    for block in function_ir.blocks.values():
        for assignment in block.find_insts(ir.Assign):
            source = assignment.value
            if isinstance(source, ir.Global) and isinstance(source.value, int | float):
                assignment.value = ir.Const(source.value, source.loc)


def _select_min(first: float, second: float) -> float:
    return second if second < first else first


def _select_max(first: float, second: float) -> float:
    return second if second > first else first


# By builtin and argument count. numba would compile its own versions as separate libraries.
BUILTIN_REPLACEMENTS = {(min, 2): _select_min, (max, 2): _select_max, (int, 1): types.int64}


def _replace_builtins(function_ir: Any) -> None:
    for block in function_ir.blocks.values():
        for call in block.find_exprs("call"):
            callee = function_ir.get_definition(call.func)
            if isinstance(callee, ir.Global):
                callee.value = BUILTIN_REPLACEMENTS.get(
                    (callee.value, len(call.args)), callee.value
                )


class Library(JITCodeLibrary):
    """A module that exports only the entry point with the library's `name`, and its wrappers."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.enable_object_caching()
        self.functions = super().create_ir_module(name)

    def create_ir_module(self, name: str) -> Any:
        """Return the one module that every function is lowered into."""
        return self.functions

    def add_ir_module(self, ir_module: Any) -> None:
        """Link a wrapper's `ir_module`. The functions are linked only once they are complete."""
        if ir_module is not self.functions:
            super().add_ir_module(ir_module)

    def finalize(self) -> None:
        """Link, optimize and emit the library."""
        super().add_ir_module(self.functions)
        super().finalize()

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if self.name not in function.name and not function.is_declaration:
                function.linkage = "internal"
        options = llvm.create_pipeline_tuning_options(speed_level=min(config.OPT, 2))
        # These are slow to run, and the engine's loops are too short or irregular to gain by them.
        options.slp_vectorization = options.loop_unrolling = False
        options.loop_vectorization = True
        builder = llvm.create_pass_builder(self.codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


def compile_entry_point(
    entry_point: Function, signature: Any, callees: Iterable[Function], *, has_c_wrapper: bool
) -> bytes:
    """Return the serialized `CompileResult` of `entry_point`, which may call any of `callees`.

    This changes numba for the process, so it is only for a worker, which can call it once.
    """
    with global_compiler_lock:
        library = Library(entry_point.__name__)
        _memoize_call_types()
        for callee in (*callees, _select_min, _select_max):
            _register_callee(callee, library)
        flags = _build_flags(release_gil=True, no_cfunc_wrapper=not has_c_wrapper)
        result = _compile_function(
            entry_point, signature.args, signature.return_type, flags, library
        )
    if library.has_dynamic_globals:
        raise ValueError(f"{entry_point.__name__} uses a global whose address is process-specific")
    return bytes(dumps(result._reduce()))


def _memoize_call_types() -> None:
    """Resolve each function and operator once for each list of types, not several times a call."""
    resolve, signatures = types.Function.get_call_type, {}

    def resolve_once(function_type: Any, context: Any, arguments: Any, keywords: Any) -> Any:
        key = function_type, *arguments, *dict(keywords).items()
        if key not in signatures:
            signatures[key] = resolve(function_type, context, arguments, keywords)
        return signatures[key]

    types.Function.get_call_type = resolve_once  # type: ignore[method-assign, assignment]


def _build_flags(**options: bool) -> Any:
    flags: Any = Flags()
    # The engine raises nothing, so it needs no checks for division by zero.
    flags.error_model, flags.boundscheck = "numpy", bool(config.BOUNDSCHECK)
    for name, value in options.items():
        setattr(flags, name, value)
    return flags


def _compile_function(
    function: Function, argument_types: Any, return_type: Any, flags: Any, library: Library
) -> Any:
    contexts = cpu_target.typing_context, cpu_target.target_context
    return compile_extra(
        *contexts, function, argument_types, return_type, flags, {}, library, Pipeline
    )


def _register_callee(function: Function, library: Library) -> None:
    """Let compiled code call `function`, which is added to `library` for each list of types."""

    @cache
    def specialize(*argument_types: Any) -> Any:
        flags = _build_flags(no_compile=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
        flags.forceinline = function in INLINED_FUNCTIONS
        try:
            return _compile_function(function, argument_types, None, flags, library)
        except NumbaError as error:
            # Each caller would retry after a NumbaError, which takes exponential time.
            raise TypeError(f"cannot compile {function.__name__}") from error

    @wraps(function)
    def infer_signature(*arguments: Any, **keywords: Any) -> Any:
        bound = inspect.signature(function).bind(*arguments, **keywords)
        return specialize(*map(_widen_type, bound.args)).signature

    def emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        descriptor = specialize(*signature.args).fndesc
        return context.call_internal(builder, descriptor, signature, arguments)

    type_callable(function)(lambda context: infer_signature)
    lower_builtin(function, types.VarArg(types.Any))(emit_call)


def _widen_type(argument_type: Any) -> Any:
    """Return one type for every integer, so that a function is not specialized for each."""
    is_integer = isinstance(argument_type, types.Integer)
    return types.int64 if is_integer else types.unliteral(argument_type)
