import threading
import weakref

import numpy as np
import pytest

from gpu_pipeline.arrays.threads import WORKERS, Spread, map_threads, start_copying


def test_work_begins_without_the_caller_even_when_there_is_more_than_there_are_threads():
    gate, begun = threading.Event(), threading.Semaphore(0)

    def work(number):
        begun.release()
        return gate.wait(60) and number

    spreads = [Spread(work, [number], helpers=1) for number in range(3 * WORKERS)]
    assert not any(one.is_done for one in spreads)
    gate.set()
    assert all(begun.acquire(timeout=60) for _ in spreads)
    assert [one.finish() for one in spreads] == [[number] for number in range(3 * WORKERS)]


def test_work_within_work_keeps_its_order():
    def row(first):
        return map_threads(lambda number: first + number, range(20))

    for _ in range(20):
        assert np.ravel(map_threads(row, range(0, 400, 20))).tolist() == list(range(400))


def test_the_first_error_is_raised_and_no_helper_keeps_the_work():
    with pytest.raises(IndexError):
        map_threads([1].__getitem__, range(9))
    source, target = np.arange(1 << 20), np.zeros(1 << 20, int)
    start_copying([(target, source)]).finish()
    assert np.array_equal(target, source)
    kept, target = weakref.ref(target), None
    assert kept() is None


def test_an_exit_on_a_helper_reaches_the_caller():
    has_begun = threading.Event()

    def leave(_):
        has_begun.set()
        raise SystemExit

    spread = Spread(leave, [0], helpers=1)
    has_begun.wait()
    with pytest.raises(SystemExit):
        spread.finish()
