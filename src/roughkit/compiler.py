"""The one policy for compiling and caching kernels, the functions that Numba compiles.

Kernels release the GIL and allocate nothing: the caller passes every array, scratch included.
Without reference counting they compile about twice as fast, and calls between them cost nothing.
"""

import contextlib
import functools
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import event, serialize
from numba.core.caching import FunctionCache

from roughkit.errors import InputError

_CHECKSUM_BYTES = 32
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on first use, and keep the machine code on disk where that is possible."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_interpret)
    compiled = numba.jit(nopython=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in every process
        compiled._cache = _CheckedCache(function)
    return cast(Function, compiled)


def _refuse_to_interpret(*_: Any) -> None:
    raise InputError("the kernels use vector instructions that need Numba; unset NUMBA_DISABLE_JIT")


class _CheckedCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, with one checksummed file per signature.

    Numba's own files are loaded unchecked, so a damaged one crashes the process. Here such a file
    is a miss, and a failed write only means compiling again next time.
    """

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = repr((_fingerprint(), signature, codegen.magic_tuple())).encode()
        name = f"{self._impl.filename_base}.{hashlib.sha256(key).hexdigest()[:16]}.nbc"
        return Path(self.cache_path, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self._path(signature, context.codegen())
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        content = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] != _checksum(path, content):
            return None
        return self._impl.rebuild(context, pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._impl.check_cachable(compiled):
            path = self._path(signature, compiled.codegen)
            content = serialize.dumps(self._impl.reduce(compiled))
            with contextlib.suppress(OSError):
                path.write_bytes(_checksum(path, content) + content)


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function into the kernels that call it. Python cannot call it."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.jit(nopython=True, **options)(function))


ZERO = cast(int, np.int64(0))
"""Pass this to an `inline` function, not 0: Numba would compile it again for the literal."""


def announcing(callback: Callable[[], None]) -> contextlib.AbstractContextManager[None]:
    """Call `callback` inside the block whenever something starts to compile."""
    hooks = {"on_start": lambda *_: callback(), "on_end": lambda *_: None}
    return event.install_listener("numba:run_pass", type("Announcer", (event.Listener,), hooks)())


@functools.cache
def _fingerprint() -> str:
    """A digest of all kernel sources. Numba alone would miss a change to a callee elsewhere."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"roughkit.compiler" in source or b"numba.extending" in source:
            digest.update(source)
    return digest.hexdigest()[:10]


@inline
def scramble(number: int) -> np.uint64:
    """Hash an integer to 64 well-mixed bits. Equal integers always give the same hash."""
    word = (np.uint64(number) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))
