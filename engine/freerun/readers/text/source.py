"""A file as pieces of text, each made of whole lines."""

import codecs
import io
import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np

from freerun.core import FreerunError

PIECE_BYTES = 4 << 20  # no step on this much holds the GIL for long
LONGEST_LINE = 1 << 20
_PROBE_BYTES = 1 << 16
_PROBES = 16
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")
_EXTENDS_ASCII = ("utf-8", "utf-8-sig", "cp1252", "iso8859-1", "ascii")


class Lines(NamedTuple):
    """Whole lines. They stay bytes for the parser, since converting them takes a fifth as long."""

    data: bytes  # UTF-8; every line ends in LF, or every line in CR LF
    length: int

    @classmethod
    def joined(cls, texts: Sequence[str]) -> "Lines":
        return cls("\n".join([*texts, ""]).encode(errors="replace"), len(texts))

    @classmethod
    def of(cls, data: bytes) -> "Lines":
        if b"\x1b" in data:
            data = _COLOUR.sub(b"", data)
        count = occurrences(data, "\n")
        if b"\r" in data and not occurrences(data, "\r") == count == _pairs(data):
            # CR CR LF is one line end, converted twice.
            data = data.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            count = occurrences(data, "\n")
        return cls(data, count)

    def texts(self) -> list[str]:
        return self.data.decode().split("\r\n" if b"\r" in self.data else "\n")[:-1]


def occurrences(data: bytes, character: str) -> int:
    """Several times faster than `bytes.count`, and it releases the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _pairs(data: bytes) -> int:
    """How often CR LF occurs, at even and at odd places."""
    words = (np.frombuffer(data, "<u2", (len(data) - at) // 2, at) for at in (0, 1))
    return sum(int(np.count_nonzero(word == 0x0A0D)) for word in words)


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

    def pieces(self, size: int = PIECE_BYTES) -> Generator[tuple[Lines, float]]:
        """The lines, and the share of the file read."""
        decoder = codecs.getincrementaldecoder(self.encoding)("replace")
        extends_ascii = codecs.lookup(self.encoding).name in _EXTENDS_ASCII
        rest, first = b"", True
        with self.open_bytes() as stream:
            while more := stream.read(size):
                if first or not extends_ascii or decoder.getstate()[0] or not more.isascii():
                    more = decoder.decode(more).encode(errors="replace")
                if first:
                    more, first = more.removeprefix(codecs.BOM_UTF8), False
                # The last line waits for the next piece, which may hold the rest of its line end.
                stop = len(more) - len(tail := more[-_PROBE_BYTES:]) + len(tail.rstrip(b"\r\n"))
                end = more.rfind(b"\n", 0, stop) + 1 or more.rfind(b"\r", 0, stop) + 1
                if end:
                    whole, rest = b"".join([rest, memoryview(more)[:end]]), b""
                    yield Lines.of(whole), min(stream.tell() / self.size, 1.0)
                rest += more[end:]
                if len(rest) > LONGEST_LINE:
                    raise FreerunError(
                        f"A line is longer than {LONGEST_LINE:,} characters. Save the data with "
                        "one sample a line and one channel a column."
                    )
        rest += decoder.decode(b"", final=True).encode(errors="replace")
        if rest := rest.rstrip(b"\0\x1a\r\n"):
            yield Lines.of(rest + b"\n"), 1.0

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
