"""Python steps on all the cores of one machine.

The calling process is the first worker. Others are started only for a step that keeps it busy, and nobody waits for
one that is still starting: so a small job pays nothing for them.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import cloudpickle
import pyarrow as pa

from mtls_spark.errors import MtlsError

Work = Callable[[pa.Table], Iterable[pa.Table]]

_PATIENCE = 1.0  # seconds that a step runs alone: about what it costs to start a worker


class Workers:
    """Runs tasks in this process and in up to `cores - 1` others, which last until `close`."""

    def __init__(self, cores: int) -> None:
        self._helpers = [_Helper() for _ in range(cores - 1)]

    def run(self, work: Work, tasks: Iterable[pa.Table], deliver: Callable[[pa.Table], None]) -> None:
        """Call `deliver`, from one thread at a time and in any order, with all that `work` makes of the tasks."""
        queue = _Queue(iter(tasks), deliver)
        try:
            if queue.waiting > 1:
                for helper in self._helpers:
                    threading.Thread(target=helper.assist, args=(work, queue), daemon=True).start()
            queue.drain(work)
            queue.wait()
        finally:
            queue.close()

    def close(self) -> None:
        for helper in self._helpers:
            helper.close()


class _Queue:
    """The tasks of one step. It reads two ahead, to know whether help is of use."""

    def __init__(self, tasks: Iterator[pa.Table], deliver: Callable[[pa.Table], None]) -> None:
        self._tasks, self._deliver = tasks, deliver
        self._ahead = [task for _, task in zip(range(2), tasks, strict=False)]
        self._running = 0
        self._error: Exception | None = None
        self._changed = threading.Condition()
        self._delivering = threading.Lock()
        self.closed = threading.Event()

    @property
    def waiting(self) -> int:
        return 0 if self._error or self.closed.is_set() else len(self._ahead)

    def drain(self, work: Work) -> None:
        while True:
            with self._changed:
                if not self.waiting:
                    return
                self._running += 1
                task = self._ahead.pop(0)
                with self.failing():
                    self._ahead += [task for _, task in zip(range(1), self._tasks, strict=False)]
            with self.failing():
                for result in work(task):
                    with self._delivering:
                        if not self.closed.is_set():
                            self._deliver(result)
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    @contextlib.contextmanager
    def failing(self) -> Iterator[None]:
        """Keep the first error of any thread, for `wait` to raise."""
        try:
            yield
        except Exception as error:
            with self._changed:
                self._error = self._error or error
                self._changed.notify_all()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._error or not self._running)
        if self._error:
            raise self._error

    def close(self) -> None:
        with self._changed, self._delivering:
            self.closed.set()


class _Helper:
    """Another process. It ends when its input does, so it never outlives a run that is killed by more than a task."""

    def __init__(self) -> None:
        self._process: Any = None
        self._closed = False
        self._busy = threading.Lock()
        self._starting = threading.Lock()

    def assist(self, work: Work, queue: _Queue) -> None:
        if self._process is None:
            queue.closed.wait(_PATIENCE)
        with self._busy, queue.failing():
            with self._starting:
                if self._closed or not queue.waiting:
                    return
                if self._process is None or self._process.poll() is not None:
                    self._process = subprocess.Popen(
                        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                    )
            list(self._ask("work", cloudpickle.dumps(work)))
            queue.drain(lambda task: self._ask("task", _packed(task)))

    def _ask(self, kind: str, payload: bytes) -> Iterator[pa.Table]:
        try:
            _send(self._process.stdin, kind, payload)
            while (answer := pickle.load(self._process.stdout))[0] == "rows":
                yield pa.ipc.open_stream(answer[1]).read_all()
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise MtlsError(
                f"A worker process ended with code {self._process.wait()}. If memory ran out, lower run.partitions."
            ) from None
        except GeneratorExit:  # the rest of its answer would be taken for the next task's
            self._process.kill()
            self._process.wait()
            raise
        if answer[0] == "error":
            raise pickle.loads(answer[1])

    def close(self) -> None:
        with self._starting:
            self._closed = True
        if self._process is not None:
            self._process.kill()
            with self._busy, contextlib.suppress(BrokenPipeError), self._process:
                pass


def serve() -> None:
    """Be a helper: answer each request with any number of `rows`, and then `done` or `error`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller reports it
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a step prints must not be taken for an answer
    work: Any = None
    with contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), answers:
        while True:
            kind, payload = pickle.load(sys.stdin.buffer)
            try:
                if kind == "work":
                    work = pickle.loads(payload)
                else:
                    for rows in work(pa.ipc.open_stream(payload).read_all()):
                        _send(answers, "rows", _packed(rows))
            except Exception as error:
                _send(answers, "error", _pickled(error))
            else:
                _send(answers, "done", b"")


def _send(pipe: IO[bytes], kind: str, payload: bytes) -> None:
    pickle.dump((kind, payload), pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _packed(rows: pa.Table) -> bytes:
    """Pickle would copy the whole of the table that a slice was cut from."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return sink.getvalue().to_pybytes()


def _pickled(error: Exception) -> bytes:
    try:
        copy = pickle.loads(cloudpickle.dumps(error))
    except Exception:  # not every library's errors can be made again from their arguments
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note(f"In a worker process:\n{traceback.format_exc()}")
    return cloudpickle.dumps(copy)
