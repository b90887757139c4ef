"""Files, tables, pictures, the report and the script."""

import base64
import csv
import io
import json
import re
import runpy
from html.parser import HTMLParser
from xml.etree import ElementTree

import h5py
import numpy as np
import openpyxl
import pytest

import freerun as fr
from exported import AWKWARD
from freerun.analysis.charts.description import Axis, Band, Chart, Line, Plot
from freerun.export.pictures import picture
from freerun.export.sheets import as_pasted, chart_columns
from plants import record

DATA = record(450, hold=3, sample_time=0.5, inputs=AWKWARD[:1], outputs=AWKWARD[1:])


@pytest.fixture(scope="module")
def session():
    work = fr.Session().with_data(DATA, name=AWKWARD[1])
    return work.with_fit(fr.ARX()).with_refits(runs=5).with_fit(fr.OE())


def rows_of(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))


def test_csv_has_every_digit_and_no_formula(session, tmp_path):
    fr.export_to(session, tmp_path / "run.csv")
    headings, *rows = rows_of(tmp_path / "run.csv")
    assert headings[:2] == ["Time (s)", "'" + AWKWARD[0]]
    assert np.array(rows, float)[:, 3].tolist() == session.validation().simulated[:, 0].tolist()
    fr.export_to(session, tmp_path / "table.csv", item="param", result=2)
    _, *rows = rows_of(tmp_path / "table.csv")
    assert {row[0]: float(row[1]) for row in rows} == session.result(2).fit.parameters
    assert min(float(row[1]) for row in rows) < 0


def test_curves_share_their_x():
    x, y = np.arange(3.0), np.array([1.5, np.nan, -2])
    marks = Line(x, y, colour=0, label="run"), Band(x[:2], y[:2], y[:2] + 1, colour=0)
    text = as_pasted(chart_columns(Chart(((Plot(Axis("-t"), Axis("y"), marks),),))))
    assert [line.split("\t") for line in text.splitlines()] == [
        ["'-t", "y, run", "'-t", "y, run (band), low", "y, run (band), high"],
        ["0.0", "1.5", "0.0", "1.5", "2.5"],
        ["1.0", "", "1.0", "", ""],
        ["2.0", "-2.0", "", "", ""],
    ]


def test_a_picture_of_a_long_run_that_diverges_is_small():
    y = np.append(np.sin(np.arange(500_000.0)), [1e200, np.inf])
    line = Line(np.arange(len(y), dtype=float), y, colour=0, label="_$a$")
    svg = picture(Chart(((Plot(Axis("t"), Axis("y", limits=(-2, 2)), (line,)),),)), "svg")
    assert len(svg) < 200_000
    assert "_$a$" in ElementTree.fromstring(svg).itertext()


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_and_keeps_names_as_text(session, tmp_path):
    work = session.with_choices(estimation=(0, 250)).with_fit(fr.StateSpace(order=2))
    (path,) = fr.export_to(work, tmp_path / "report.html")
    page = Page(path.read_text("utf-8"))
    assert "script" not in dict(page.tags)
    links = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert all(link.startswith(("#", "data:image/svg+xml;base64,")) for link in links)
    drawn = [ElementTree.fromstring(base64.b64decode(x.split(",")[1])) for x in links if "," in x]
    assert "<script>" in "".join(drawn[0].itertext())
    oe = work.result(2).fit
    wanted = [AWKWARD[0], "<script>", "Free run", "Errors", "Singular values", "Stale", "5 refits"]
    wanted += [oe.model.describe().splitlines()[1], f"± {oe.standard_errors['b1']:.2g}"]
    assert [text for text in wanted if text not in page.text] == []


def test_names_stay_out_of_hdf5_paths(session, tmp_path):
    session.save(tmp_path / "work.h5")
    with h5py.File(tmp_path / "work.h5") as file:
        file.visit((paths := []).append)
    assert all(re.fullmatch(r"[a-z0-9_/]+", path) for path in paths)
    assert fr.Session.open(tmp_path / "work.h5") == session


def test_json_keeps_the_start_of_the_run(session, tmp_path):
    fr.export_to(session, tmp_path / "model.json")
    json.loads((tmp_path / "model.json").read_text(), parse_constant=pytest.fail)
    fr.export_to(fr.load_model(tmp_path / "model.json"), tmp_path / "again.py")
    fr.export_to(session, tmp_path / "direct.py")
    assert (tmp_path / "again.py").read_bytes() == (tmp_path / "direct.py").read_bytes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b", "holds no Freerun model"),
        ('{"format": "freerun-model", "format_version": 1, "model": {"ki', "damaged"),
        ('{"format": "freerun-model", "format_version": 1, "model": {"kind": "x"}}', "damaged"),
        ('{"format": "freerun-model", "format_version": 2}', "newer Freerun"),
    ],
)
def test_a_bad_model_file(text, message, tmp_path):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(fr.FreerunError, match=message):
        fr.load_model(tmp_path / "model.json")


def test_nothing_is_replaced_unasked(session, tmp_path):
    for name in ("rig.csv", "plant.h"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(fr.FreerunError, match="exists already"):
        fr.export_to(session, tmp_path / "rig.csv")
    with pytest.raises(fr.FreerunError, match="did not write"):
        fr.export_to(session, tmp_path / "plant.c", overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"] * 2
    assert fr.export_to(session, tmp_path / "a.c") == fr.export_to(
        session, tmp_path / "a.c", overwrite=True
    )


def same_work(session, folder):
    fr.export_to(session, folder / "again.py", "script")
    assert "import freerun." not in (folder / "again.py").read_text("utf-8")
    again = runpy.run_path(str(folder / "again.py"))["session"]
    assert len(again.results) == len(session.results)
    for old in session.results.values():
        found = [(new.fit, new.scores, new.refits) for new in again.results.values()]
        assert (old.fit, old.scores, old.refits) in found
    return again


def test_the_script_repeats_work_on_files(tmp_path):
    book, data = openpyxl.Workbook(), record(400, hold=3)
    sheet = book.create_sheet("second")
    book.active.append(["other"])
    sheet.append(["a", "b"])
    for number, (u, y) in enumerate(np.hstack([data.u, data.y])):
        book.active.append([number % 7])
        sheet.append([u, -99 if number == 100 else y])
    book.save(tmp_path / "it's.xlsx")
    recording = fr.read(tmp_path / "it's.xlsx", missing=-99).only("second")
    recording = recording.relabelled(0, [fr.Channel(name=name, unit="V") for name in AWKWARD])
    steps = [fr.Scale(channel=AWKWARD[0], factor=2), fr.Detrend()]
    work = fr.Session().with_data(recording, [1], [2], steps=steps, sample_time=0.1)
    work = work.with_fit(fr.OE(nb=1)).with_choices(estimation=(50, 300), warm_up=20)
    work = work.with_orders(na=2, nb=2).with_fit(fr.ARX(na=3, nk=(1,)))
    work.save(tmp_path / "work.h5")
    again = same_work(fr.Session.open(tmp_path / "work.h5"), tmp_path)
    assert again.orders(1) == work.orders()
    assert not (tmp_path / "again_data.npz").exists()


def test_the_script_brings_data_that_came_from_no_file(session, tmp_path):
    two = fr.Dataset.combine([record(200, seed) for seed in (1, 2)])
    same_work(session.with_data(two).with_fit(fr.ARX()), tmp_path)
