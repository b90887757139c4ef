"""The one study runner: in this process, or on any `concurrent.futures` executor."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from freerun.core import Progress
from freerun.studies.study import Outcome, Study, run_once

_BATCH_SECONDS = 0.25
_WORTH_WORKERS = 3.0  # seconds of work left; starting the workers takes about one


def run_study(
    study: Study, progress: Progress, executor: Executor | None = None
) -> list[list[Outcome]]:
    """For each run, each method's outcome. The numbers do not depend on the executor."""
    done: dict[int, list[Outcome]] = {}

    def report() -> None:
        progress.report(len(done) / study.runs, f"run {len(done)} of {study.runs}")

    with threadpool_limits(1):
        for number in range(study.runs):
            report()
            began = time.perf_counter()
            done[number] = run_once(study, number, progress.silent())
            seconds = time.perf_counter() - began
            # The first run may have paid for compiling, so the second sets the pace.
            if executor and number and seconds * (study.runs - len(done)) > _WORTH_WORKERS:
                break
    size = max(int(_BATCH_SECONDS / seconds), 1)
    batches = [range(n, min(n + size, study.runs)) for n in range(len(done), study.runs, size)]
    pending: dict[Future[list[list[Outcome]]], range] = {}
    try:
        if executor:
            pending = {executor.submit(run_batch, study, batch): batch for batch in batches}
        while pending:
            for future in wait(pending, timeout=0.1, return_when=FIRST_COMPLETED).done:
                done.update(zip(pending.pop(future), future.result(), strict=True))
            report()
    finally:
        for future in pending:
            future.cancel()
    return [done[number] for number in range(study.runs)]


def run_batch(study: Study, numbers: range) -> list[list[Outcome]]:
    with threadpool_limits(1):
        return [run_once(study, number, Progress()) for number in numbers]


@contextmanager
def workers(count: int | None = None) -> Iterator[Executor]:
    """A process for each core, started only once a study proves long enough to need them."""
    pool = ProcessPoolExecutor(count, mp_context=multiprocessing.get_context("spawn"))
    try:
        yield pool
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)  # a cancel must not wait for a batch
        raise
    pool.shutdown()
