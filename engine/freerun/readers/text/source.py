"""A file as pieces of text, each made of whole lines."""

import io
import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import BinaryIO

from freerun.core import FreerunError

PIECE_CHARACTERS = 1 << 20  # no step on this much holds the GIL for long
LONGEST_LINE = 1 << 20
_PROBE_BYTES = 1 << 16
_PROBES = 16
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


@dataclass(frozen=True)
class Source:
    open_bytes: Callable[[], BinaryIO]
    size: int
    encoding: str

    @classmethod
    def open(cls, open_bytes: Callable[[], BinaryIO], encoding: str | None) -> "Source":
        with open_bytes() as stream:
            head = stream.read(_PROBE_BYTES)
            size = stream.seek(0, io.SEEK_END)
        if len(head) == _PROBE_BYTES:
            # End on a whole character, in UTF-8 and UTF-16 alike.
            head = head[: (max(head.rfind(b"\n"), head.rfind(b"\r")) + 1) & ~1] or head
        encoding = encoding or _encoding_of(head)
        try:
            # A logger that loses power leaves a tail of zero bytes.
            text = head.decode(encoding, "replace").rstrip("\0")
        except (LookupError, ValueError):
            raise FreerunError(
                f"'{encoding}' is not a text encoding. Try utf-8, utf-16 or cp1252."
            ) from None
        if (not text and head) or len(_CONTROL.findall(text)) > 0.05 * len(text):
            raise _not_text()
        return cls(open_bytes, size, encoding)

    def pieces(self, size: int = PIECE_CHARACTERS) -> Generator[tuple[str, float]]:
        """Text in which every line ends in a bare newline, and the share of the file read."""
        total = max(self.size, 1)
        with (
            self.open_bytes() as raw,
            io.TextIOWrapper(raw, self.encoding, "replace", newline="") as stream,
        ):
            rest = stream.read(1).lstrip("\ufeff")
            while more := stream.read(size):
                text = rest + more
                # The last line waits for the next piece, which may hold the rest of its line end.
                lines = text.rstrip("\r\n")
                end = max(lines.rfind("\n"), lines.rfind("\r")) + 1
                text, rest = text[:end], text[end:]
                if len(rest) > LONGEST_LINE:
                    raise FreerunError(
                        f"A line is longer than {LONGEST_LINE:,} characters. Save the data with "
                        "one sample a line and one channel a column."
                    )
                if text:
                    yield _tidy(text), min(raw.tell() / total, 1.0)
            if rest := rest.rstrip("\0\x1a\r\n"):
                yield _tidy(rest + "\n"), 1.0

    def estimate_lines(self) -> float:
        """From probes spread over the file, since its first lines may be unusually short."""
        lines = probed = 0
        with self.open_bytes() as stream:
            for probe in range(_PROBES):
                stream.seek(self.size * probe // _PROBES)
                data = stream.read(_PROBE_BYTES)
                lines += data.count(b"\n") or data.count(b"\r")
                probed += len(data)
        return self.size * lines / max(probed, 1)


def _encoding_of(head: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None:
        raise _not_text()
    return match.encoding


def _not_text() -> FreerunError:
    return FreerunError(
        "Its bytes are not readable text: the file is binary, damaged or in an unusual encoding. "
        "Export it again as CSV, or set encoding (latin-1 accepts any byte; UTF-16 with no "
        "byte-order mark is utf-16-le). For raw binary numbers, set sample_type and "
        "channel_count."
    )


def _tidy(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\r" in text:  # CR CR LF is one line end, converted twice
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _COLOUR.sub("", text) if "\x1b" in text else text
