"""Values as plain trees of dicts, lists, scalars and arrays, and back."""

from typing import Any

from freerun.core.errors import FreerunError
from freerun.core.value import Value

SESSION_FORMAT = "freerun-session"  # the mark of a file that holds such a tree
_MAPPING = "mapping"


def to_tree(value: Any) -> Any:
    """Every dict in the result has a "kind", and no key that a user chose."""
    if isinstance(value, Value):
        fields = {name: to_tree(field) for name, field in value.fields().items()}
        return {"kind": value.kind, **fields}
    if isinstance(value, dict):
        return {"kind": _MAPPING, "keys": list(value), "values": to_tree(list(value.values()))}
    if isinstance(value, tuple | list):
        return [to_tree(item) for item in value]
    return value


def from_tree(tree: Any) -> Any:
    if isinstance(tree, list):
        return tuple(from_tree(item) for item in tree)
    if not isinstance(tree, dict):
        return tree
    fields = {name: from_tree(field) for name, field in tree.items()}
    kind = fields.pop("kind", None)
    if kind == _MAPPING:
        return dict(zip(fields["keys"], fields["values"], strict=True))
    if kind not in Value.kinds:
        raise FreerunError(f"It holds a '{kind}', which this version of Freerun does not know.")
    return Value.kinds[kind](**fields)
