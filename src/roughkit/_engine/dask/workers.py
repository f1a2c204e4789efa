"""The workers of a Dask cluster: connecting, sending tasks, and explaining failures."""

import hashlib
import importlib
import os
import pickle
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from roughkit import execution
from roughkit.errors import InputError
from roughkit.machine import memory_limit

Future = Any
"""A value on the cluster. Dask computes it anew if the worker that holds it dies."""

_PATIENCE_SECONDS, _IDLE_CHECKS = 5, 6


@contextmanager
def using_dask(scheduler: Any) -> Iterator[None]:
    """Run the work inside a `with` block on a Dask cluster. The results stay the same.

    `find_reduct` and `is_reduct` divide a table's columns and rows among the workers, unless they
    are given a joint model, a concept or a user-defined criterion. Cross-validation, model
    comparisons, sweeps, the sampling of bireducts and rule induction send whole jobs to the
    workers. Other work stays in this process. When the block ends, its tasks and data on the
    cluster are released.

    Args:
        scheduler: The address of a scheduler, or a `distributed.Client`, which is left open.
            With None the block changes nothing, so the work stays on this machine unless an
            enclosing block has a cluster.

    Yields:
        None. The cluster is in use until the block ends.

    Raises:
        InputError: If Dask is not installed; the scheduler cannot be reached, or has no worker,
            within 5 seconds; or a worker lacks this version of roughkit. Inside the block, if
            workers keep dying or stop taking tasks, or the cluster cancels the work.

    Notes:
        It needs the `dask` extra: `pip install 'roughkit[dask]'`. A table in this process is
        sent to the workers for each search, which is O(n m) data for n rows and m attributes.
        `spread_table` avoids that.

    See Also:
        `spread_table`: reads a table straight onto the workers.
        `find_reduct`: finds one reduct, on the cluster if there is one.

    Examples:
        >>> import roughkit as rk
        >>> table = rk.examples.golf()
        >>> with rk.using_dask(None):  # no cluster: the work stays on this machine
        ...     reduct = rk.find_reduct(table)
        >>> sorted(reduct.attributes)
        ['humidity', 'outlook', 'wind']
        >>> with rk.using_dask("tcp://127.0.0.1:8786"):  # doctest: +SKIP
        ...     reduct = rk.find_reduct(table)
    """
    if scheduler is None:
        yield
        return
    try:
        import dask
        import distributed
    except ImportError:
        raise InputError("a cluster needs Dask: pip install 'roughkit[dask]'") from None
    with ExitStack() as stack:
        # Data travel inside tasks, since what is scattered would die with its worker.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
        )
        client = scheduler
        if not isinstance(client, distributed.Client):
            client = stack.enter_context(_connect(str(scheduler)))
        workers = Workers(client)
        stack.callback(workers.cancel)
        stack.enter_context(execution.sending_to(workers))
        try:
            yield
        except distributed.KilledWorker:
            raise InputError("workers keep dying on one task; give each more memory") from None
        except distributed.client.FutureCancelledError:
            raise InputError("the cluster cancelled the work; is its scheduler up?") from None


def _connect(address: str) -> Any:
    import distributed

    try:
        return distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"cannot reach a Dask scheduler at {address}: {cause}") from None


class Workers:
    """A client, and the tasks that were sent through it."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._sent: weakref.WeakSet[Future] = weakref.WeakSet()
        self.has_worked = False
        self._last_job: tuple[Any, Future] = None, None
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(
                f"the scheduler at {client.scheduler.address} has no workers; run `dask worker`"
            ) from None
        for address, version in client.run(_version, on_error="return").items():
            if version != _version():
                raise InputError(f"the worker at {address} needs roughkit {_version()} installed")
        self._places = [it for it, count in client.nthreads().items() for _ in range(count)]
        self.threads = len(self._places)
        workers = client.scheduler_info()["workers"].values()
        self.memory = min((it["memory_limit"] or memory_limit()) / it["nthreads"] for it in workers)
        """The bytes that a task may use."""

    def submit(
        self, function: Callable[..., Any], *inputs: Future | list[Future], turn: int | None = None
    ) -> Future:
        """Start a function of some futures. Bind its other arguments with `partial`.

        A task with a `turn` prefers the worker of that thread, counted round-robin. If that worker
        dies while no other is running, Dask never starts the task again, so give no turn where
        memory is short.
        """
        name = getattr(getattr(function, "func", function), "__name__", "job").strip("_")
        task: Any = partial(execution.serially, function)
        options: dict[str, Any] = {"key": f"{name}-{os.urandom(16).hex()}"}
        if turn is not None and len(set(self._places)) > 1:
            options |= {"workers": self._places[turn % self.threads], "allow_other_workers": True}
        future = self.client.submit(task, *inputs, **options)
        self._sent.add(future)
        self.has_worked = True
        return future

    def put(self, value: Any) -> Future:
        """Send a value once, for many tasks to share."""
        return self.submit(partial(_constant, value))

    def gather(self, futures: list[Future]) -> list[Any]:
        """Wait for some values, and fetch them. A cluster that has stalled is an error."""
        idle = 0
        while (pending := next((it for it in futures if not it.done()), None)) is not None:
            try:
                pending.exception(timeout=_PATIENCE_SECONDS)  # waits, without fetching
            except TimeoutError:
                idle = 0 if any(self.client.processing().values()) else idle + 1
            if idle == _IDLE_CHECKS:
                raise InputError("the workers died or stopped taking tasks; give each more memory")
        return self.client.gather(futures)

    def fetch(self, future: Future) -> Any:
        """`gather`, for one value."""
        return self.gather([future])[0]

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        """The answers for all items, in order. A function that comes again is not sent again."""
        if self._last_job[0] is not function:
            import cloudpickle

            # Pickling a distributed table fetches it, which would deadlock in Dask's own pickling.
            sent = self.submit(partial(pickle.loads, cloudpickle.dumps(function)))
            self._last_job = function, sent
        futures = [self.submit(partial(_apply, item), self._last_job[1]) for item in items]
        return map(self.fetch, futures)

    def cancel(self) -> None:
        """Drop every task and value."""
        import asyncio

        # Client.cancel can break the connection, if a task depends on one that was released.
        for future in list(self._sent):
            future.release()
        if self.client.status == "running":
            self.client.sync(asyncio.sleep, 0)  # releasing is queued on the client's loop


@cache
def _version() -> str:
    """The version, with a digest of the source, since two commits can share a version."""
    package = importlib.import_module("roughkit")
    paths = sorted(Path(package.__path__[0]).rglob("*.py"), key=lambda it: it.as_posix())
    digest = hashlib.sha256("".join(it.read_text("utf-8") for it in paths).encode())
    return f"{package.__version__} (source {digest.hexdigest()[:10]})"


def _constant(value: Any) -> Any:
    return value


def _apply(item: Any, function: Callable[[Any], Any]) -> Any:
    return function(item)
