from importlib.metadata import version

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QMessageBox, QWidget

from freerun_workbench.safety.guard import guard_overrides


def show_manual(window: QWidget) -> None:
    from freerun_workbench.help.viewer import ManualViewer  # its parser would slow each start

    guard_overrides()
    guard_overrides()
    viewer = window.findChild(ManualViewer) or ManualViewer(window)
    viewer.show()
    viewer.raise_()
    viewer.activateWindow()


def show_about(window: QWidget) -> None:
    text = (
        f"<h3>Freerun {version('freerun')}</h3>"
        "<p>A workbench for system identification, under the MIT licence.</p>"
        f"<p>It uses Qt {qVersion()} and other libraries under the GNU LGPL, version 3. "
        "The manual's page on installing says where to find each licence.</p>"
    )
    QMessageBox.about(window, "About Freerun", text)
