"""The pages of docs/, as the HTML that Qt can show."""

import re
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

# In the order of the work. The other pages follow by title.
_FIRST = (
    "tutorial",
    "window",
    "files",
    "preparation",
    "exploring",
    "choosing",
    "methods",
    "validation",
)


@dataclass(frozen=True)
class Page:
    path: Path
    text: str

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].lstrip("# ")


def manual_folder() -> Path:
    """The wheel holds a copy of docs/. A clone has the folder itself."""
    resources = Path(str(files("freerun_resources")))
    copy = resources / "manual"
    return copy if copy.is_dir() else resources.parents[1] / "docs"


def pages() -> list[Page]:
    found = (Page(path, path.read_text("utf-8")) for path in manual_folder().glob("*.md"))
    places = {name: place for place, name in enumerate(_FIRST)}
    return sorted(found, key=lambda page: (places.get(page.path.stem, len(places)), page.title))


def as_html(page: Page) -> str:
    """Qt's own Markdown has no anchors for headings, and takes no style sheet."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = parser.parse(page.text)
    for opening, content in pairwise(tokens):
        if opening.type == "heading_open":
            opening.attrSet("id", _anchor(content))
        elif opening.type == "fence":
            opening.content = opening.content.rstrip("\n")
    return str(parser.renderer.render(tokens, parser.options, {}))


def _anchor(heading: Token) -> str:
    """As GitHub makes it, so that the same links work in both places."""
    return re.sub(r"[^\w\- ]", "", heading.content.lower()).replace(" ", "-")
