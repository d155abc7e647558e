"""Writing to a terminal: text that can't control it, aligned columns and a progress bar."""

import os
import shutil
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

GUTTER = "  "
_JOINERS = "\u200c\u200d"  # Not printable, yet Persian and emoji need them.


def inert(text: str) -> str:
    """Control characters, and those that reorder a line, are spelt out as escapes."""

    def shown(character: str) -> str:
        harmless = character.isprintable() or character in _JOINERS or unicodedata.category(character) == "Zs"
        return character if harmless else repr(character)[1:-1]

    return "".join(map(shown, text))


def width_of(text: str) -> int:
    """In a terminal's cells: a combining mark takes none, and a Chinese character two."""
    spacing = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def shortened(text: str, width: int) -> str:
    if width_of(text) <= width:
        return text
    text = text[:width]
    while width_of(text) > width - 3:
        text = text[:-1]
    return f"{text}..."


def column(heading: str, cells: Sequence[str], *, left: bool = False, widest: int = 30) -> list[str]:
    """The heading and the cells, inert and all of one width."""
    texts = [shortened(inert(text), widest) for text in (heading, *cells)]
    width = max(map(width_of, texts))
    gaps = (" " * (width - width_of(text)) for text in texts)
    return [text + gap if left else gap + text for text, gap in zip(texts, gaps, strict=True)]


def side_by_side(columns: Sequence[Sequence[str]]) -> list[str]:
    return [GUTTER.join(row).rstrip() for row in zip(*columns, strict=True)]


def line_width() -> int:
    return max(40, shutil.get_terminal_size(fallback=(120, 24)).columns)


def show(text: str) -> None:
    """Prints whatever the output's encoding can or can't spell."""
    sys.stdout.buffer.write(f"{text}\n".encode(sys.stdout.encoding, "backslashreplace"))
    sys.stdout.buffer.flush()


class ProgressBar:
    """One line on standard error, if that is a terminal. It is gone when the block ends."""

    CELLS = 24

    def __init__(self) -> None:
        self._visible = sys.stderr.isatty()
        self._line = ""

    def __call__(self, stage: str, done: float) -> None:
        self._draw(f"{stage:<8}[{'#' * round(done * self.CELLS):.<{self.CELLS}}] {done:4.0%}")

    def clear(self) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        if self._visible and line != self._line:
            covering, self._line = line.ljust(len(self._line)), line
            # Unbuffered, because a signal's handler may clear the bar in the middle of a write.
            with suppress(OSError):
                os.write(sys.stderr.fileno(), f"\r{covering}\r".encode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()
