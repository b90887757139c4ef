"""What `freerun options` prints."""

from freerun.cli import output
from freerun.core import Value
from freerun.core.option_text import format_option
from freerun.data.preparation import STEPS
from freerun.data.preparation.base import LEARNT
from freerun.methods.base import ADVANCED
from freerun.readers import ReadOptions
from freerun.registry import FAMILIES, method_class


def show(name: str | None) -> None:
    if name is None:
        for title, family in FAMILIES.items():
            output.say(title, "bold")
            for method in family:
                output.say(f"  {method.kind:<20}{method.title:<33}{method().equation}")
        output.say(
            "\nFor more: freerun options METHOD, freerun options prepare, freerun options read"
        )
    elif name == "prepare":
        output.table(("step", "what it does"), [(key, s.summary()) for key, s in STEPS.items()])
    else:
        _show_fields(ReadOptions if name == "read" else STEPS.get(name) or method_class(name))


def _show_fields(owner: type[Value]) -> None:
    fields = sorted(owner.model_fields.items(), key=lambda f: f[1].json_schema_extra == ADVANCED)
    output.table(
        ("option", "default", "meaning"),
        [
            (key, "(needed)" if f.is_required() else format_option(f.default), f.description)
            for key, f in fields
            if f.json_schema_extra != LEARNT
        ],
    )
