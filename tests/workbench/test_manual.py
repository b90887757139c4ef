import re

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QTextDocument

from freerun_workbench.help.manual import Page, as_html, pages
from freerun_workbench.help.viewer import ManualViewer


@pytest.fixture
def viewer(user):
    user.act("Manual")
    user.act("Manual")
    (only,) = user.window.findChildren(ManualViewer)
    return only


def shown(viewer):
    title = viewer.page.toPlainText().partition("\n")[0]
    assert viewer.contents.currentItem().text() == title
    return title


def test_links_go_to_a_page_and_its_heading_and_back(viewer):
    viewer.page.anchorClicked.emit(QUrl("window.md"))
    assert shown(viewer) == "The window"
    picture = viewer.page.document().resource(
        QTextDocument.ResourceType.ImageResource, QUrl("images/workbench.png")
    )
    assert picture.width() > 500
    viewer.page.anchorClicked.emit(QUrl("files.md#options"))
    assert shown(viewer) == "Reading files"
    top = viewer.page.cursorForPosition(viewer.page.viewport().rect().topLeft())
    assert top.block().text() == "Options"
    viewer.back.click()
    assert shown(viewer) == "The window"


def test_a_link_to_any_other_file_opens_nothing(viewer, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", pytest.fail)
    before = shown(viewer)
    viewer.page.anchorClicked.emit(QUrl("../run.py"))
    assert shown(viewer) == before


def test_search_narrows_the_contents_and_goes_through_the_matches(viewer):
    viewer.search.setText("FORGETTING")
    rows = [r for r in range(viewer.contents.count()) if not viewer.contents.isRowHidden(r)]
    titles = {viewer.contents.item(row).text() for row in rows}
    assert "Bayesian ARX" in titles
    assert "Reading files" not in titles
    visited = set()
    for _ in range(sum(page.text.lower().count("forgetting") for page in pages())):
        viewer.search.returnPressed.emit()
        assert viewer.page.textCursor().selectedText().lower() == "forgetting"
        visited.add(shown(viewer))
    assert visited == titles


def test_every_link_to_a_heading_finds_it():
    html = {page.path.name: as_html(page) for page in pages()}
    lost = [
        (name, target, anchor)
        for name, text in html.items()
        for target, anchor in re.findall(r'href="([\w.-]*)#([^"]+)"', text)
        if f'id="{anchor}"' not in html[target or name]
    ]
    assert lost == []


def test_angle_brackets_stay_text(tmp_path):
    assert "&lt;name&gt;" in as_html(Page(tmp_path, "# Title\n\nSay <name>."))
