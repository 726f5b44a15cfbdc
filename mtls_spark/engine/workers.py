"""Python steps on all the cores of one machine.

The calling process is the first worker. loky's are started only for a step that keeps it busy, and nobody waits for
one that is still starting: so a small job pays nothing for them.
"""

import contextlib
import functools
import os
import pickle
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import chain, islice
from pathlib import Path
from typing import Any

import cloudpickle
import loky
import pyarrow as pa
from threadpoolctl import threadpool_limits

from mtls_spark.errors import MtlsError
from mtls_spark.store.machine import environment

Work = Callable[[pa.Table], Iterable[pa.Table]]

_PATIENCE = 1.0  # seconds that a step runs alone: about what it costs to start a worker
_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
_KEEP_WORKERS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}  # loky would take a loaded model for a leak


class Workers(contextlib.ExitStack):
    """Runs tasks in this process and in `cores - 1` others, each held to one thread, until it is closed."""

    def __init__(self, cores: int, scratch: Path) -> None:
        """The others hand over their rows as files in `scratch`, since a task may make more than memory holds."""
        super().__init__()
        self._helpers, self._scratch = cores - 1, scratch
        self._pool: Any = None
        self._starting = threading.Lock()
        self.enter_context(environment(_ONE_THREAD))
        self.enter_context(threadpool_limits(1))

    def run(self, work: Work, tasks: Iterable[pa.Table], deliver: Callable[[pa.Table], None]) -> None:
        """Call `deliver`, from one thread at a time and in any order, with all that `work` makes of the tasks."""
        tasks = iter(tasks)
        first = list(islice(tasks, 2))
        helpers = self._helpers if len(first) > 1 else 0
        waiting, taking, delivering = chain(first, tasks), threading.Lock(), threading.Lock()
        closed: Future[None] = Future()  # no further task is to be taken
        given_up: Future[None] = Future()  # and those under way are not to be waited for

        def take() -> pa.Table | None:
            with taking:
                return None if closed.done() else next(waiting, None)

        def drain(do: Work) -> None:
            try:
                while (task := take()) is not None:
                    for rows in do(task):
                        with delivering:
                            deliver(rows)
            finally:
                with taking:
                    if not closed.done():
                        closed.set_result(None)

        def assist() -> None:
            if not wait([closed], 0 if self._pool else _PATIENCE).done:
                pickled = cloudpickle.dumps(work)
                wait([self._submit(_prepare, pickled), closed], return_when=FIRST_COMPLETED)
                drain(functools.partial(self._afar, pickled, given_up))

        with ThreadPoolExecutor(max(helpers, 1)) as threads:
            try:
                assisting = [threads.submit(assist) for _ in range(helpers)]
                drain(work)
                for one in assisting:
                    one.result()
            except loky.BrokenProcessPool as error:
                raise MtlsError("A worker process has died. If memory ran out, lower run.partitions.") from error
            finally:
                given_up.set_result(None)

    def _afar(self, pickled: bytes, given_up: Future[None], task: pa.Table) -> Iterator[pa.Table]:
        file = self._scratch / uuid.uuid4().hex
        try:
            _save([task], file)
            answer = self._submit(_do, pickled, file)
            if answer in wait([answer, given_up], return_when=FIRST_COMPLETED).done and answer.result():
                with pa.OSFile(str(file)) as source:
                    yield from (pa.Table.from_batches([batch]) for batch in pa.ipc.open_stream(source))
        finally:
            file.unlink(missing_ok=True)

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with self._starting:
            if self._pool is None:
                self._pool = loky.ProcessPoolExecutor(self._helpers, initializer=_start, env=_KEEP_WORKERS)
                self.callback(self._pool.shutdown, kill_workers=True)
        return self._pool.submit(function, *arguments)


def _start() -> None:
    """Leave Ctrl-C to the caller, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    caller = os.getppid()

    def watch() -> None:
        while os.getppid() == caller:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


_loaded = functools.lru_cache(maxsize=1)(pickle.loads)


def _prepare(pickled: bytes) -> None:
    _loaded(pickled)


def _do(pickled: bytes, file: Path) -> bool:
    """Replace the task in a file by what is made of it. Say whether that is anything."""
    with pa.OSFile(str(file)) as source:
        task = pa.ipc.open_stream(source).read_all()
    return _save(_loaded(pickled)(task), file)


def _save(tables: Iterable[pa.Table], file: Path) -> bool:
    tables = iter(tables)
    if (first := next(tables, None)) is None:
        return False
    with pa.ipc.new_stream(str(file), first.schema) as writer:
        for rows in chain([first], tables):
            writer.write_table(rows)
    return True
