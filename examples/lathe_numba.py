"""Makes Numba run Lathe's code. Call `install()` before anything is compiled.

Numba's MCJIT asks an object cache for each module, and this one answers with `latheCompileIr`.
"""

import ctypes
import warnings
from typing import Any

from numba.core import codegen


class Refusal(Warning):
    """Lathe could not compile a module, so LLVM did."""


class Compiler:
    """liblathe-ir.so, by its name or its path."""

    def __init__(self, library: str) -> None:
        self._compile = ctypes.CDLL(library).latheCompileIr
        self._free = ctypes.CDLL(None).free

    def __call__(self, bitcode: bytes, cpu: str, features: str) -> bytes:
        output, size = ctypes.c_void_p(), ctypes.c_size_t()
        back_end_only = 1  # Numba has run LLVM's optimiser.
        failed = self._compile(
            bitcode,
            ctypes.c_size_t(len(bitcode)),
            None,
            cpu.encode(),
            features.encode(),
            back_end_only,
            ctypes.byref(output),
            ctypes.byref(size),
        )
        result = ctypes.string_at(output, size.value)
        self._free(output)
        if failed:
            raise Refusal(result.decode(errors="replace"))
        return result


def install(library: str = "liblathe-ir.so.0") -> None:
    """Puts Lathe behind Numba's own cache."""
    compiler = Compiler(library)
    host: Any = codegen.CPUCodeLibrary
    cached = host._object_getbuffer_hook

    def object_for(module: Any) -> bytes | None:
        code: bytes | None = cached(module)
        if code is not None:
            return code
        cpu = codegen.config.CPU_NAME or codegen.ll.get_host_cpu_name()
        features = codegen.config.CPU_FEATURES
        if features is None:
            features = codegen.get_host_cpu_features()
        try:
            code = compiler(module.as_bitcode(), cpu, features)
        except Refusal as refusal:
            warnings.warn(refusal, stacklevel=1)
            return None
        host._object_compiled_hook(module, code)
        return code

    host._object_getbuffer_hook = staticmethod(object_for)
