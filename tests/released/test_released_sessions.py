"""A session of each released format opens whole, and its models still give the same numbers."""

import lzma
from pathlib import Path

import h5py
import numpy as np
import pytest

import freerun as fr
from freerun.session.storage import FORMAT_VERSION


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def released(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("released") / "session.h5"
    packed = Path(__file__).with_name(f"format-{request.param}.h5.xz")
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    return path, fr.Session.open(path)


def test_the_parameters_are_those_in_the_file(released):
    path, session = released
    with h5py.File(path) as file:
        stored = file["session/results/values"]
        assert len(stored) == len(session.results) > 25
        for number, fit in enumerate(session.fits):
            np.testing.assert_array_equal(fit.values, stored[f"{number}/fit/values"][:])


def test_each_model_runs_to_its_stored_score(released):
    session = released[1]
    for key, result in session.results.items():
        np.testing.assert_allclose(session.validation(key).rmse, result.scores.rmse, rtol=1e-7)


def test_each_study_keeps_its_runs(released):
    path, session = released
    with h5py.File(path) as file:
        stored = file["session/studies/values"]
        assert len(stored) == len(session.studies) > 15
        for number, results in enumerate(session.studies.values()):
            np.testing.assert_array_equal(results.table, stored[f"{number}/table"][:])
            assert fr.study_tables(results)


def test_it_survives_another_save(released, tmp_path):
    released[1].save(tmp_path / "again.h5")
    assert fr.Session.open(tmp_path / "again.h5") == released[1]
