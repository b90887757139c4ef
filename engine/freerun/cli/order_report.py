"""What `freerun orders` prints."""

from freerun.cli import output
from freerun.cli.output import Summary
from freerun.core.option_text import format_option
from freerun.search.orders import Orders


def summary(orders: Orders) -> Summary:
    return {
        "recommended": _structure(orders, orders.recommended_index),
        "best": _structure(orders, orders.best_index),
        "measure": orders.measure,
        "tried": len(orders.sizes),
        "summary": orders.summary,
        "by_size": [_structure(orders, index) for index in orders.frontier],
    }


def _structure(orders: Orders, index: int) -> Summary:
    method = orders.method(index)
    return {
        "label": orders.label(index),
        "options": {name: getattr(method, name) for name in (*method.orders, "coupled")},
        "size": int(orders.sizes[index]),
        "error_percent": float(orders.errors[index]),
        "prediction_error_percent": float(orders.prediction_errors[index]),
    }


def show(summary: Summary) -> None:
    """Only the sizes that improve on every smaller one."""
    marks = {summary["best"]["label"]: "best", summary["recommended"]["label"]: "recommended"}
    rows: list[list[object]] = []
    lowest, free = float("inf"), summary["measure"] == "free-run"
    for each in summary["by_size"]:
        if each["error_percent"] < lowest:
            lowest, errors = each["error_percent"], [each["prediction_error_percent"]]
            mark = marks.get(each["label"], "")
            rows.append([each["size"], each["label"], *[lowest] * free, *errors, mark])
    headings = ["free-run error (%)"] * free + ["1-step error (%)"]
    output.table(["size", "structure", *headings, ""], rows)
    output.say(summary["summary"])
    settings = (
        f"--set {name}={format_option(value).replace(' ', '')}"
        for name, value in summary["recommended"]["options"].items()
        if value is not True
    )
    output.say(f"To fit it: --method arx {' '.join(settings)}")
