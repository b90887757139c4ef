import numpy as np


def test_fit_static_rows_and_forecast_a_new_table(freerun, tmp_path):
    u = np.random.default_rng(0).uniform(0, 3, (90, 2))
    runs, new, work, out = (tmp_path / name for name in ("runs.csv", "new.csv", "w.h5", "out.csv"))
    table = np.column_stack([u, u[:, 0] * u[:, 1]])
    np.savetxt(runs, table, delimiter=",", header="=a (mm),b,y (N)", comments="")
    roles = ("-i", "=a", "-i", "b", "-o", "y", "--static", "--session", work)
    fitted = freerun("fit", runs, *roles, "--method", "kernel")
    assert "30 rows drawn at random" in fitted.out
    assert "1 step" not in fitted.out
    assert "kernel regression" in freerun("fit", runs, *roles).err

    new.write_text("b,=a,note\n2,1,1\n1,30,2\n,,3\n1.5,2,4\n")
    found = freerun("forecast", work, new, "--json", "--to", out).json
    assert found["flags"] == [[""], ["outside the data"], ["undefined"], [""]]
    assert abs(found["forecasts"][0][0] - 2) < 0.01
    lines = out.read_text("utf-8-sig").splitlines()
    assert (lines[0], lines[3]) == ("'=a (mm),b,y forecast (N),y flag", ",,,undefined")
    assert "1 undefined" in freerun("forecast", work, new).out
    assert freerun("forecast", work, new, "--to", out).status == 2
    assert freerun("forecast", work, new, "--to", out, "--overwrite").status == 0
    assert freerun("forecast", work, new, "--to", new, "--overwrite").status == 2
    new.write_text("b,=a (m)\n2,1\n1,1\n")
    assert "takes it in mm" in freerun("forecast", work, new).err
