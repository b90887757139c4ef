"""What `freerun check` prints."""

from freerun.cli import output
from freerun.cli.loading import step_argument
from freerun.cli.output import Summary
from freerun.data.health import Finding, Remedy


def summary(findings: list[Finding]) -> Summary:
    return {
        "findings": [
            finding.diagnostic.fields() | {"remedy": finding.remedy and _remedy(finding.remedy)}
            for finding in findings
        ]
    }


def _remedy(remedy: Remedy) -> Summary:
    arguments = ["--prepare", step_argument(remedy.step)] if remedy.step else []
    arguments += ["--method", remedy.method] if remedy.method else []
    for name, value in remedy.options.items():
        arguments += ["--set", f"{name}={value}"]
    return {"label": remedy.label, "arguments": arguments}


def show(summary: Summary) -> None:
    if not summary["findings"]:
        output.say("No faults found.")
    for finding in summary["findings"]:
        output.say_diagnostics([finding])
        if remedy := finding["remedy"]:
            typed = " ".join(f'"{word}"' if " " in word else word for word in remedy["arguments"])
            output.say(f"  {remedy['label']}{': ' if typed else '.'}{typed}")
