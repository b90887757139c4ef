import re
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from freerun.core import FreerunError, Value
from freerun.readers.limits import MAX_COLUMNS

Separator = Literal["comma", "semicolon", "tab", "bar", "space"]
Decimal = Literal["point", "comma"]
ClockUnit = Literal["ns", "us", "ms", "s", "min", "h", "d"]
DateOrder = Literal["dmy", "mdy", "ymd"]
SampleType = Literal[
    "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"
]


class Ambiguous(FreerunError):
    """A file that can be read in several ways, among which one option decides."""

    def __init__(self, message: str, option: str = "", answers: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.option, self.answers = option, tuple(answers)


def prefixed(error: FreerunError, prefix: str) -> FreerunError:
    """The same error, with the place where it arose."""
    error.args = (f"{prefix} {error}",)
    return error


class ReadOptions(Value):
    """How to read a file. None leaves the choice to the reader. Rows and columns count from 1."""

    kind = "read-options"

    encoding: str | None = Field(
        default=None, description="Character encoding, such as utf-8, cp1252 or shift_jis."
    )
    separator: Separator | None = Field(
        default=None, description="What parts the columns; space is any run of blanks."
    )
    decimal: Decimal | None = Field(default=None, description="The decimal sign.")
    header_row: int | None = Field(
        default=None, ge=0, le=100_000, description="The line with the channel names; 0 for none."
    )
    first_data_row: int | None = Field(
        default=None, ge=1, le=100_000, description="The line with the first sample."
    )
    time_column: int | None = Field(
        default=None, ge=0, description="The number of the column that holds time; 0 for none."
    )
    time_unit: ClockUnit | None = Field(
        default=None, description="The unit of the numbers in the time column."
    )
    date_order: DateOrder | None = Field(
        default=None, description="The order of day, month and year in dates like 01/02/24."
    )
    time_zone: str | None = Field(
        default=None,
        description="Where local time stamps were taken, such as Europe/Berlin; "
        "UTC if the clock ignores daylight saving.",
    )
    missing: float | None = Field(
        default=None, description="A number that stands for a missing value, such as -9999."
    )
    sheet: str | None = Field(
        default=None, description="The one sheet of a workbook to read, by name or number."
    )
    sample_type: SampleType | None = Field(
        default=None, description="Reads the file as raw binary numbers of this type."
    )
    channel_count: int | None = Field(
        default=None, ge=1, le=MAX_COLUMNS, description="How many channels a raw binary file holds."
    )
    channel_order: Literal["interleaved", "sequential"] | None = Field(
        default=None,
        description="Whether raw binary holds sample after sample, or channel after channel.",
    )
    byte_order: Literal["little", "big"] | None = Field(
        default=None, description="Which end of a raw binary number comes first."
    )
    header_bytes: int | None = Field(
        default=None, ge=0, description="Bytes to skip at the start of a raw binary file."
    )


def named_options(message: str) -> list[str]:
    """The options that a reader's error or note advises to set."""
    return re.findall(rf"\b[Ss]et (?:both )?({'|'.join(ReadOptions.model_fields)})\b", message)
