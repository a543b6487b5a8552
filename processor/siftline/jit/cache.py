"""numba's cache of compiled kernels, with changes that it has no option for."""

import hashlib
import inspect
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import llvmlite.binding as llvm  # type: ignore[import-untyped]
import numpy as np
from numba.core import caching, compiler, config
from numba.core.runtime.nrt import rtsys

_FunctionCache: Any = caching.FunctionCache
_CompileResult: Any = compiler.CompileResult


class KernelCache(_FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        super().__init__(function)
        self._impl.rebuild = _rebuild
        # numba would also load code that was compiled with other options, or without the checks
        # that NUMBA_BOUNDSCHECK asks for.
        self._options = repr(options), config.BOUNDSCHECK  # type: ignore[attr-defined]

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first set up its whole compiler, which is a third of a command's start-up.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # numba looks only at the kernel's own file, and would run stale code from any other.
        return *super()._index_key(signature, codegen), _digest(self._py_func), self._options


def _rebuild(context: Any, stored: tuple[Any, ...]) -> Any:
    """Load a kernel's machine code. numba would also parse its bitcode, which takes longer and
    is needed only to compile another kernel that calls this one."""
    (name, kind, (machine_code, bitcode)), function, *rest = stored
    engine, library = context.codegen()._engine, (name, kind, (machine_code, _no_bitcode()))
    engine._defined_symbols |= {function.llvm_func_name, function.llvm_cpython_wrapper_name}
    result = _CompileResult._rebuild(context, library, function, *rest)

    @cache
    def parsed() -> Any:
        module = llvm.parse_bitcode(bitcode)
        engine._load_defined_symbols(module)
        return module

    result.library._get_module_for_linking = parsed
    return result


@cache
def _no_bitcode() -> bytes:
    return bytes(llvm.parse_assembly("").as_bitcode())


@cache
def _digest(function: FunctionType) -> str:
    """Of the files of all the functions that this one reaches, and of the constants they name."""
    digest, reached = hashlib.sha256(), [function]
    for each in reached:
        digest.update(_file_digest(each.__code__.co_filename))
        for value in _named_by(each):
            if isinstance(value, int | float | tuple | str | bytes | np.generic):
                digest.update(repr(value).encode())
            elif isinstance(value, FunctionType) and value not in reached:
                reached.append(value)
    return digest.hexdigest()


def _named_by(function: FunctionType) -> list[Any]:
    """The globals that a function names, also as members of a module, as in `chars.SPACE`."""
    names = function.__code__.co_names
    values = [function.__globals__.get(name) for name in names]
    modules = [value for value in values if isinstance(value, ModuleType) and value is not np]
    values += [vars(module).get(name) for module in modules for name in names]
    return [inspect.unwrap(value) for value in values]  # type: ignore[arg-type]


@cache
def _file_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest() if Path(path).is_file() else b""
