"""A check of the links in an MDF 4 file, which the library follows on trust."""

import io
import struct
from typing import BinaryIO

from freerun.core import FreerunError, Progress
from freerun.readers.limits import VALUE_BYTES, check_size

_FIRST_BLOCK = 64
_HEADER = struct.Struct("<4s4xQQ")
# In these blocks the first link leads to the next of a list.
_LISTED = (b"##DG", b"##CG", b"##CN", b"##DL", b"##LD", b"##FH", b"##AT", b"##EV", b"##SR", b"##CH")


def check_blocks(stream: BinaryIO, progress: Progress) -> bool:
    """Refuse links that leave the file or go round. Returns whether the writer finished it."""
    identification = stream.read(_FIRST_BLOCK)
    size = stream.seek(0, io.SEEK_END)
    finished = identification.startswith(b"MDF") and not any(identification[60:62])
    if identification[8:9] in (b"2", b"3"):
        raise FreerunError("It is an MDF file older than version 4. Convert it to MDF 4.")
    waiting, seen, followers, unpacked = [_FIRST_BLOCK], {0, _FIRST_BLOCK}, {}, 0
    while waiting:
        progress.check()
        address = waiting.pop()
        if address + _HEADER.size > size:
            raise _broken(address)
        stream.seek(address)
        kind, length, count = _HEADER.unpack(stream.read(_HEADER.size))
        end = address + (length if finished else _HEADER.size + 8 * count)
        if not kind.startswith(b"##") or end > size or _HEADER.size + 8 * count > length:
            raise _broken(address)
        links = struct.unpack(f"<{count}Q", stream.read(8 * count))
        if kind == b"##DZ":
            unpacked += struct.unpack("<8xQ", stream.read(16))[0]
            check_size(unpacked / VALUE_BYTES)
        if kind in _LISTED and links and links[0]:
            followers[address] = links[0]
        waiting += set(links) - seen
        seen.update(links)
    while followers:
        address, chain = next(iter(followers)), set()
        while address in followers:
            chain.add(address)
            address = followers.pop(address)
        if address in chain:
            raise _broken(address)
    return finished


def _broken(address: int) -> FreerunError:
    return FreerunError(
        f"It is cut short or damaged: the block at byte {address:,} is missing or out of place. "
        "Copy or export it again."
    )
