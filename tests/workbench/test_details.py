from PySide6.QtCore import QUrl

import freerun as fr
from freerun.registry import METHODS


def test_the_summary_leads_to_the_tables_of_the_selected_model(ready):
    window = ready.window
    for method in (fr.ARX(na=3), fr.OE()):
        window.model.fit(method)
        ready.settle()
    summary, page = window.results.details, window.tabs.views["Details"].text
    assert "F(q) = " in summary.toPlainText()
    assert "Std error" not in summary.toPlainText()
    summary.anchorClicked.emit(QUrl("details"))
    ready.settle()
    assert page.isVisible()
    assert {"f2", "Std error", "Scores"} <= set(page.toPlainText().splitlines())
    window.bench.document.select(result=1)
    ready.settle()
    assert "a3" in page.toPlainText().splitlines()
    window.model.fit(fr.StateSpace(order=2))
    ready.settle()
    assert window.tabs.current.drawing


def test_the_headings_of_the_method_list_are_not_among_its_choices(user):
    methods = user.window.model.methods
    assert [methods.itemData(row) for row in range(methods.count())] == list(METHODS)
    methods.showPopup()
    assert not methods.view().grab().isNull()
    assert methods.view().sizeHintForRow(0) == 2 * methods.view().sizeHintForRow(1)
    methods.hidePopup()
