"""Options as a user types them, on the command line or in a form."""

from pydantic.fields import FieldInfo


def parse_option(text: str, field: FieldInfo | None = None) -> str | tuple[str, ...] | None:
    """A list such as "2,3" or "[2, 3]", nothing, or one value. Its owner checks the type."""
    text = text.strip()
    if field is not None and (field.annotation is str or (text and field.annotation == str | None)):
        return text  # free text, in which a comma is only a comma
    if text.casefold() in ("", "none"):
        return None
    if "," in text or text[0] in "[(":
        return tuple(item.strip() for item in text.strip("[]()").split(",") if item.strip())
    return text


def format_option(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(format_option, value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)
