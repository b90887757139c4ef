"""Options as a user types them, on the command line or in a form."""


def parse_option(text: str) -> str | tuple[str, ...] | None:
    """A list such as "2,3" or "[2, 3]", nothing, or one value. Its owner checks the type."""
    text = text.strip()
    if text.casefold() in ("", "none"):
        return None
    if "," in text or text[0] in "[(":
        return tuple(item.strip() for item in text.strip("[]()").split(",") if item.strip())
    return text


def format_option(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(format_option, value))
    return "" if value is None else str(value)
