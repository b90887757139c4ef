import pytest

import freerun as fr
from freerun.scoring.split import split
from plants import record, step_test


def ranges(*arguments):
    found = split(*arguments)
    sides = [[(s.start, s.stop) for s in side] for side in (found.estimation, found.validation)]
    return *sides, found.overlaps


@pytest.mark.parametrize(
    ("estimation", "validation", "expected"),
    [
        (None, None, ([(0, 600)], [(600, 900)], False)),
        ((0, 500), None, ([(0, 500)], [(500, 900)], False)),
        (None, (0, 200), ([(200, 900)], [(0, 200)], False)),
        (None, (300, 500), ([(0, 300), (500, 900)], [(300, 500)], False)),
        ((0, None), None, ([(0, 900)], [(0, 900)], True)),
        ((0, 600), (-400, None), ([(0, 600)], [(500, 900)], True)),
    ],
)
def test_ranges(estimation, validation, expected):
    assert ranges(record(900), estimation, validation) == expected


@pytest.mark.parametrize("step_at", [20, 250])
def test_a_single_step_is_fitted_whole_and_says_so(step_at):
    data = step_test(step_at=step_at)
    assert ranges(data) == ([(0, 300)], [(0, 300)], True)
    assert split(data).basis.startswith("estimation data")


def test_each_experiment_gives_its_last_third():
    data = fr.Dataset.combine([record(300), record(600, seed=1)])
    assert ranges(data) == ([(0, 200), (0, 400)], [(200, 300), (400, 600)], False)


def test_an_empty_range_is_refused():
    with pytest.raises(fr.FreerunError, match="2000: holds no samples"):
        split(record(900), (2000, None))
