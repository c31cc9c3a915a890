"""Turning LLVM's assembly language into functions that Python can call, through a disk cache."""

import ctypes
import hashlib
import os
import weakref
from typing import Any

from llvmlite import binding as llvm

from rollmill.sampling.cache import read_sealed, write_sealed

_FOLDER = "kernels"
FULL_EFFORT, LEAST_EFFORT = 3, 0


def object_code(assembly: str, effort: int = FULL_EFFORT) -> bytes:
    """Optimise and compile a module, and keep the result in the cache."""
    machine = _machine(effort)
    # Modules of one context must not be used by two threads.
    with llvm.create_context() as context, llvm.parse_assembly(assembly, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(effort))
        passes = builder.getModulePassManager()
        if effort == LEAST_EFFORT:
            # These take little time, and put variables in registers.
            passes.add_sroa_pass()
            passes.add_simplify_cfg_pass()
        passes.run(module, builder)
        compiled = bytes(machine.emit_object(module))
    write_sealed(_FOLDER, _key(assembly, effort), compiled)
    return compiled


def cached_code(assembly: str, effort: int = FULL_EFFORT) -> bytes | None:
    return read_sealed(_FOLDER, _key(assembly, effort))


class MachineCode:
    def __init__(self, assembly: str, compiled: bytes | None = None) -> None:
        compiled = compiled or cached_code(assembly) or object_code(assembly)
        machine, self._context = _machine(FULL_EFFORT), llvm.create_context()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly("", self._context), machine)
        # The engine must go before its context, but not at exit, when a thread may be inside.
        weakref.finalize(self, _close, self._engine, self._context).atexit = False
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(compiled))
        self._engine.finalize_object()

    def function(self, name: str, pointers: int) -> Any:
        """Return a function of addresses, which releases the GIL. It lives as long as this does."""
        shape = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * pointers)
        return shape(self._engine.get_function_address(name))


def add_symbol(name: str, address: int) -> None:
    """Let machine code that is loaded from now on call this address by name."""
    llvm.add_symbol(name, address)


def has_wide_vectors() -> bool:
    """Tell whether the processor has masks, and eight 64-bit lanes in a register."""
    return "+avx512dq" in _processor()[1]


def _key(assembly: str, effort: int) -> str:
    digest = hashlib.sha256(assembly.encode()).hexdigest()
    return repr((digest, llvm.get_process_triple(), _processor(), llvm.llvm_version_info, effort))


def _machine(effort: int) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    # As Numba does: code that is loaded in place has no table of addresses on x86.
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(*_processor(), effort, relocation, "jitdefault", jit=True)


def _close(*resources: Any) -> None:
    for resource in resources:
        resource.close()


def _processor() -> tuple[str, str]:
    """Follow Numba's settings, so that one variable chooses the processor for every kernel."""
    name = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        try:
            features = "" if name == "generic" else llvm.get_host_cpu_features().flatten()
        except RuntimeError:
            features = ""
    return name, features
