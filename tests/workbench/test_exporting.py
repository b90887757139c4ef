import runpy
from xml.etree import ElementTree

import numpy as np
import openpyxl
from PySide6.QtWidgets import QApplication, QFileDialog

import freerun as fr
from exported import assert_same, run_python
from freerun.readers import ReadOptions


def through_dialog(user, action, path):
    user.act(action)
    (dialog,) = (each for each in user.window.findChildren(QFileDialog) if each.isVisible())
    dialog.fileSelected.emit(str(path))
    dialog.close()
    user.settle()
    return path


def test_a_model_goes_out_and_comes_back(ready, rig, tmp_path):
    assert not ready.window.menus.actions["JSON"].isEnabled()
    ready.fit("oe")
    ready.settle()
    run = ready.document.session.validation()
    code = through_dialog(ready, "Python with NumPy only", tmp_path / "plant.py")
    assert_same(run_python(code, run.data.u), run.simulated)
    saved = through_dialog(ready, "JSON", tmp_path / "plant.json")
    through_dialog(ready, "Apply a saved model to this recording", saved)
    assert [row[0] for row in ready.table()] == ["OE 2/2/1 (saved)"]
    assert ready.view("Free run").drawing
    through_dialog(ready, "Apply the model to another recording", rig)
    assert len(ready.document.session.datasets) == 3
    through_dialog(ready, "Apply a saved model to this recording", rig)
    assert "holds no Freerun model" in ready.window.notice.text


def test_plots_and_tables(ready, tmp_path):
    ready.fit("arx")
    view = ready.view("Free run")
    view.canvas.move_view(0, 0, 0.1)
    svg = through_dialog(ready, "Plot as SVG", tmp_path / "plot.svg")
    texts = set(ElementTree.parse(svg).getroot().itertext())
    assert ({"ARX 2/2/1", "1000"} <= texts, "900" in texts) == (True, False)  # as zoomed
    ready.act("Copy numbers in view")
    ready.settle()
    headings, *lines = QApplication.clipboard().text().splitlines()
    assert headings == "Time (samples)\tcolumn 2, measured\tcolumn 2, ARX 2/2/1"
    assert (
        np.loadtxt(lines)[:, 2:].tolist() == ready.document.session.validation().simulated.tolist()
    )
    table = through_dialog(ready, "Table of models as CSV", tmp_path / "models.csv")
    assert "1,ARX 2/2/1," in table.read_text("utf-8")
    QApplication.clipboard().clear()


def test_an_import_is_remembered(user, tmp_path):
    book, data = openpyxl.Workbook(), fr.example("heater")[:200]
    for sheet in (book.active, book.create_sheet("second")):
        for row in [["a", "b"], *np.hstack([data.u, data.y]).tolist()]:
            sheet.append(row)
    book.save(tmp_path / "rig.xlsx")
    importer = user.bench.importer
    user.open(tmp_path / "rig.xlsx")
    importer.set_options(importer.files[0], ReadOptions(missing=-9), for_alike=False)
    user.settle()
    for part in importer.parts:
        importer.toggle(part)
    importer.relabel(importer.parts[1], 0, name="power", role="in")
    importer.relabel(importer.parts[1], 1, role="out")
    labels = importer.parts[1].labels
    importer.finish()
    user.settle()
    script = through_dialog(user, "Script that repeats the work", tmp_path / "again.py")
    again = runpy.run_path(str(script))["session"]
    assert again.recordings[1].tables == user.document.session.recordings[1].tables
    user.act("Import again")
    user.settle()
    assert importer.files[0].options == ReadOptions(missing=-9)
    assert [(part.index, part.labels) for part in importer.ticked] == [(1, labels)]
