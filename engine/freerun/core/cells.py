"""Users' text in a spreadsheet."""


def inert(text: str) -> str:
    """A spreadsheet would take text that starts with one of these signs for a formula."""
    return "'" * text.lstrip().startswith(tuple("=+-@")) + text
