import numpy as np

from freerun_workbench.views.details import FORECASTS


def test_from_a_table_with_no_time_to_saved_forecasts(user, tmp_path):
    u = np.random.default_rng(0).uniform(0, 3, (90, 2))
    table = np.column_stack([u, u[:, 0] * u[:, 1]])
    np.savetxt(tmp_path / "runs.csv", table, delimiter=",", header="a,b,y", comments="")
    user.open(tmp_path / "runs.csv")
    user.choose(user.window.data.order, "True")
    user.document.choose("roles", inputs=("a", "b"), outputs=("y",))
    assert [plot.x.label for plot in user.view("Signals").drawing.chart.plots] == ["a", "b"]
    assert user.window.data.entries["validation"].placeholderText() == "30 at random"
    assert user.window.model.methods.value() == "kernel"
    user.window.model.fit_button.click()
    user.settle()
    for title in ("Free run", "Residuals", "Errors"):
        assert "30 rows drawn at random" in user.view(title).drawing.chart.caption

    (tmp_path / "new.csv").write_text("a,b\n1,2\n30,1\n2,2\n")
    page = user.view("Details", kind=FORECASTS).forecasts
    page.open(tmp_path / "new.csv")
    user.settle()
    assert abs(float(page.grid.item(0, 1).text()) - 2) < 0.01
    assert [page.grid.item(row, 2).text() for row in range(3)] == ["", "outside the data", ""]
    page.save(tmp_path / "out.csv")
    user.settle()
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 4
    user.act("Undo")
    user.settle()
    assert page.grid.rowCount() == 90
