"""The one study runner: in this process, or on any `concurrent.futures` executor."""

import multiprocessing
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice

from freerun.core import FreerunError, Progress
from freerun.numerics.threads import one_thread
from freerun.studies.lifeline import start_worker
from freerun.studies.study import Outcome, Study

MAX_WORKERS = 61 if sys.platform == "win32" else 512  # Windows can wait for no more
_BATCH_SECONDS = 0.25
_WORTH_WORKERS = 3.0  # seconds of work left; starting the workers takes about one
_TOO_SLOW_TO_REPEAT = 10.0  # seconds; longer than any compiling
Take = Callable[[list[Outcome]], object]


def run_each(
    study: Study, first: int, take: Take, progress: Progress, executor: Executor | None = None
) -> None:
    """Give `take` the outcomes of each run from number `first` on, in order.

    The numbers do not depend on the executor. Nor does a stop favour the runs that were quick.
    """
    done, cases = first, len(study.cases)

    def report() -> None:
        progress.report(done / study.size, f"run {done // cases} of {study.runs}")

    times: list[float] = []
    with one_thread():
        while done < study.size:
            report()
            began = time.perf_counter()
            take(study.run_once(done, progress.silent()))
            times.append(time.perf_counter() - began)
            done += 1
            if executor and (pace := _pace(times, cases)) * (study.size - done) > _WORTH_WORKERS:
                break
        else:
            return
    size = max(int(_BATCH_SECONDS / pace), 1)
    batches = (range(n, min(n + size, study.size)) for n in range(done, study.size, size))
    pending: deque[Future[list[list[Outcome]]]] = deque()
    try:
        while done < study.size:
            for batch in islice(batches, 2 * MAX_WORKERS - len(pending)):
                pending.append(executor.submit(run_batch, study, batch))
                progress.check()
            if wait([pending[0]], timeout=0.1).done:
                for outcomes in pending.popleft().result():
                    take(outcomes)
                    done += 1
            report()
    except BrokenExecutor:
        raise FreerunError(
            "A worker process died, perhaps for lack of memory. Go on with fewer workers."
        ) from None
    finally:
        for future in pending:
            future.cancel()


def _pace(times: list[float], cases: int) -> float:
    """Seconds a run, or 0 while that is not known. First runs may have paid for compiling."""
    if times[-1] > _TOO_SLOW_TO_REPEAT:
        return times[-1]
    later = times[1:][-max(cases, 8) :]
    is_known = len(later) >= cases or sum(later) > 1
    return sum(later) / len(later) if is_known else 0.0


def run_batch(study: Study, numbers: range) -> list[list[Outcome]]:
    with one_thread():
        return [study.run_once(number, Progress()) for number in numbers]


@contextmanager
def workers(count: int | None = None) -> Iterator[Executor]:
    """A process for each core, started only once a study proves long enough to need them."""
    if count is not None and not 0 < count <= MAX_WORKERS:
        raise FreerunError(f"Choose 1 to {MAX_WORKERS} workers.")
    spawn = multiprocessing.get_context("spawn")
    lifeline, held = spawn.Pipe(duplex=False)
    with lifeline, held:
        pool = ProcessPoolExecutor(count, spawn, start_worker, (lifeline,))
        try:
            yield pool
        except BaseException:
            # A cancel must not wait for a batch, but a freed pool forgets to drop its queue.
            threading.Thread(target=pool.shutdown, kwargs={"cancel_futures": True}).start()
            raise
        pool.shutdown()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """The workers of the Dask scheduler at `address`. Each needs the same Freerun installed."""
    try:
        from distributed import Client
    except ImportError:
        raise FreerunError("A cluster needs Dask: pip install distributed") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FreerunError(f"There is no Dask scheduler at {address} ({error}).") from None
    with client:
        yield client.get_executor(pure=False)
