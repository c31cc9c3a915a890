"""Numba's compiler, less the work that a kernel's helpers do not need.

Numba turns every function into machine code, even one that only other compiled functions call. They
link in its optimised LLVM module and never run that machine code, so here it is not made.
"""

from typing import Any

from numba.core import codegen, compiler, typed_passes, untyped_passes

# Passes for array expressions, `with`, closures and the like, which no kernel has.
_NEEDLESS = (
    typed_passes.NopythonRewrites,
    untyped_passes.WithLifting,
    untyped_passes.LiteralPropagationSubPipelinePass,
)


class KernelCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        state = self.state
        if state.flags.no_cpython_wrapper:
            state.library = _HelperLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _NEEDLESS]
        return [pipeline]


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A library that can be linked into others, but is never loaded to be run."""

    @property
    def codegen(self) -> "_HelperLibrary":
        return self

    def set_env(self, name: str, environment: object) -> None:
        """Numba would store the environment in a variable of the loaded code."""

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True
