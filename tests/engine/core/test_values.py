import pickle

import numpy as np
import pytest

import freerun as fr
from freerun.core.codec import from_tree, to_tree
from freerun.core.option_text import format_option, parse_option
from plants import record


def test_values_survive_the_codec_and_a_trip_to_a_worker():
    fit = fr.BJ().fit(record(300))
    assert from_tree(to_tree(fit)) == fit
    assert pickle.loads(pickle.dumps(fit)) == fit
    assert fit != fit.replace(values=fit.values + 1e-9)


def test_a_value_owns_its_arrays():
    y = np.arange(5.0)
    data = fr.Dataset(y=y)
    y[0] = 99
    assert data.y[0, 0] == 0
    with pytest.raises(ValueError, match="read-only"):
        data.y[0] = 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nq": 1}, "no option 'nq'.*na, nb, nk"),
        ({"na": 1_000_000}, "na = 1000000.*less than or equal to 200"),
        ({"nb": [1, -1]}, "nb.*greater than or equal to 0"),
        ({"nk": 1.5}, "nk = 1.5"),
        ({"offset": False, "output_offset": 2}, "offset=False"),
        ({"initial_state": "estimate", "input_before": 0}, "input_before"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.ARX(**options)


@pytest.mark.parametrize(("text", "nb"), [("3", 3), ("1, 2", (1, 2)), ("[4]", (4,))])
def test_typed_options(text, nb):
    assert fr.ARX(nb=parse_option(text)).nb == nb
    assert parse_option(format_option(None)) is None


def test_parts_of_progress_scale_and_share_the_cancel():
    heard = []
    whole = fr.Progress(lambda *report: heard.append(report))
    part = whole.part(0.5, 1, "second: ")
    part.report(0.5, "half")
    assert heard == [(0.75, "second: half")]
    whole.cancel()
    with pytest.raises(fr.Cancelled):
        part.silent().check()
