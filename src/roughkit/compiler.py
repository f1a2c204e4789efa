"""The one policy for compiling and caching kernels.

Kernels release the GIL and allocate nothing: the caller passes every array, scratch included.
Without reference counting they compile about twice as fast, and calls between them cost nothing.
"""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function on first use, and keep the machine code on disk where that is possible."""
    # Numba names the cache file after the function and watches only the function's own source
    # file. With the fingerprint in the name, a change to a callee elsewhere is seen too.
    function.__qualname__ += f"_{_fingerprint()}"
    compiled = numba.jit(nopython=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in every process
        compiled.enable_caching()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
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
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"roughkit.compiler" in source or b"numba.extending" in source:
            digest.update(source)
    return digest.hexdigest()[:10]
