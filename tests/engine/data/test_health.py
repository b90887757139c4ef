import numpy as np
import pytest
from scipy.signal import butter, lfilter

import freerun as fr
from plants import B, F, closed_loop, record, recording, step_test

GOOD = record(2000, hold=10)
U, Y, T = GOOD.u.ravel(), GOOD.y.ravel(), np.arange(2000.0)
RANDOM = np.random.default_rng(1)


def changed(signal, rows, value):
    signal = signal.copy()
    signal[rows] = value
    return signal


def found(session):
    return [finding.diagnostic.name for finding in session.health()]


FAULTS = {
    "jitter": recording(time=T + RANDOM.uniform(-0.1, 0.1, 2000), u=U, y=Y),
    "resampled": recording(time=T + RANDOM.uniform(-0.4, 0.4, 2000), u=U, y=Y),
    "gaps": recording(time=T + 50 * (T > 1500), u=U, y=Y),
    "repeated-stamps": recording(time=T - (T > 1500), u=U, y=Y),
    "missing-values": recording(u=changed(U, [300, 900, 901], np.nan), y=Y),
    "spikes": recording(u=U, y=changed(Y, [500, 1700], 90)),
    "clipping": recording(u=U, y=Y.clip(-9, 11)),
    "drift": recording(u=U, y=Y + 0.005 * T),
    "constant": recording(u=U, idle=0 * U, y=Y),
    "collinear-inputs": recording(u=U, twin=2 * U + 1, y=Y),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_found_and_its_remedy_clears_it(name):
    columns = FAULTS[name].tables[0].columns
    session = fr.Session().with_data(FAULTS[name], columns[:-1], columns[-1:])
    assert found(session) == [name]
    mended = session.with_remedy(session.health()[0].remedy)
    assert name not in found(mended)
    assert all(finding.diagnostic.severity == "note" for finding in mended.health())
    assert mended.with_fit(fr.OE()).fits[0].model.gain().item() == pytest.approx(7.5, rel=0.02)


def test_heavy_oversampling():
    b, f = butter(2, 0.0005)
    session = fr.Session().with_data(record(100_000, noise=0.01, b=b, f=f, hold=3000))
    assert found(session) == ["oversampled"]
    assert found(session.with_remedy(session.health()[0].remedy)) == []


@pytest.mark.parametrize(
    ("data", "name", "method"),
    [
        (closed_loop(), "feedback", "bj"),
        (fr.Dataset(u=np.sin(T), y=np.cos(T) + RANDOM.normal(size=2000)), "poor-input", "oe"),
    ],
)
def test_faults_that_call_for_another_method(data, name, method):
    (finding,) = fr.check_health(data)
    assert (finding.diagnostic.name, finding.remedy.method) == (name, method)


def test_a_fit_repeats_what_was_not_mended():
    result = fr.Session().with_data(FAULTS["clipping"], "u", "y").with_fit(fr.OE()).result()
    assert [diagnostic.name for diagnostic in result.diagnostics] == ["clipping"]


PULSES = changed(0 * T, [200, 900, 1500], 1)
SMOOTH = lfilter(*butter(4, 0.1), RANDOM.normal(size=2000))
HEALTHY = {
    "white input": record(),
    "noise-free": record(noise=0, hold=150),
    "wandering noise": record(3000, d=[1, -0.98], hold=10),
    "one step": step_test(),
    "one clean step": step_test(noise=0, pole=0.7),
    "a step that does not settle": step_test(pole=0.995),
    "a coarse sensor": step_test().replace(y=step_test().y.round()),
    "pulses": fr.Dataset(u=PULSES, y=lfilter([0, 1], [1, -0.1], PULSES) + 1e-3 * Y),
    "an integrator": fr.Dataset(u=U, y=np.cumsum(U + 0.3) + RANDOM.normal(size=2000)),
    "a noisy input sensor": fr.Dataset(
        u=SMOOTH + 0.015 * RANDOM.normal(size=2000),
        y=lfilter(B, F, SMOOTH) + 0.01 * RANDOM.normal(size=2000),
    ),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_data_raise_no_alarm(name):
    assert fr.check_health(HEALTHY[name]) == []


@pytest.mark.parametrize(
    ("file", "inputs", "outputs", "expected"),
    [
        ("tclab/step.csv", [2], [3], []),
        ("tclab/two_heaters.txt", [2, 3], [4, 5], []),
        ("tclab/two_heaters_jitter.txt", [2, 3], [4, 5], []),
        ("daisy/dryer.dat", [1], [2], []),
        ("daisy/ballbeam.dat", [1], [2], []),
        ("wh_process_noise/WH_TestDataset.csv", [3], [5], []),
        ("cascaded_tanks/dataBenchmark.csv", [1], [3], ["clipping"]),
    ],
)
def test_measured_data(shared, file, inputs, outputs, expected):
    findings = fr.Session().with_data(fr.read(shared / "data" / file), inputs, outputs).health()
    assert [f.diagnostic.name for f in findings if f.diagnostic.severity == "warning"] == expected
