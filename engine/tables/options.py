"""What the caller may say about a file, and how large it may be."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from engine.errors import TooLarge

DecimalMark = Literal[".", ","]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


class ReadOptions(BaseModel):
    """Overrides for what is otherwise told from the content."""

    model_config = ConfigDict(frozen=True, extra="forbid")  # A misspelt override would be a silent misread.

    header: bool | None = Field(default=None, description="Whether the table's first row holds the column names.")
    separator: str | None = Field(
        default=None,
        description="The character between cells, or `comma`, `semicolon`, `tab`, `pipe` or `space` (any run of them).",
    )
    decimal: DecimalMark | None = Field(default=None, description="The decimal mark. The other one groups thousands.")
    encoding: str | None = Field(default=None, description="The text encoding, such as `cp1251` or `shift_jis`.")
    sheet: str | None = Field(default=None, description="The workbook sheet: its name, or its position from 1.")
    null: list[str] = Field(default=[], description="More spellings of a missing cell. A number matches by value.")

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
        if len(separator) != 1 or not separator.isascii() or separator.isalnum() or separator in '"\r\n\0':
            raise ValueError("give one punctuation character, or comma, semicolon, tab, pipe or space")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            if encoding is not None:
                "a,b".encode(encoding).decode(encoding, "replace")
        except (LookupError, ValueError):
            raise ValueError("give a text encoding, such as utf-8, cp1252 or shift_jis") from None
        return encoding


@dataclass(frozen=True)
class ReadLimits:
    """Sizes past which a file is refused."""

    max_bytes: int = 16 << 30  # after decompression
    max_rows: int = 100_000_000
    max_columns: int = 10_000  # an embedding's width counts
    max_json_bytes: int = 512 << 20  # whatever must be held whole: a JSON document, a workbook, one Arrow batch

    def check_shape(self, rows: int, columns: int) -> None:
        if rows > self.max_rows:
            raise TooLarge("too_many_rows", f"The table has more than {self.max_rows:,} rows. Send fewer.")
        if columns > self.max_columns:
            detail = f"The table has {columns:,} columns, and the limit is {self.max_columns:,}. Send fewer."
            raise TooLarge("too_many_columns", detail)

    def check_cells(self, rows: int, columns: int) -> None:
        """For formats in which gaps and repeats cost nothing, though every cell takes room once it is read."""
        self.check_shape(rows, columns)
        self.check_bytes(8 * rows * columns)

    def check_bytes(self, size: int) -> None:
        if size > self.max_bytes:
            raise TooLarge("too_large", f"The file unpacks to more than {self.max_bytes:,} bytes. Send a smaller one.")

    def check_held_whole(self, size: int, what: str) -> None:
        if size > (limit := min(self.max_json_bytes, self.max_bytes)):
            raise TooLarge(
                "too_large",
                f"{what} can't be read in parts, and takes more than the limit of {limit:,} bytes. "
                "Send the table as CSV, JSON Lines or Parquet.",
            )


NO_OVERRIDES = ReadOptions()
DEFAULT_LIMITS = ReadLimits()
