"""Refusals that reach the user, each with a stable code."""


class Refusal(Exception):
    """Something the caller can mend. `detail` names the field, row, column or value, and the remedy."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class InvalidInput(Refusal, ValueError):
    """The data or the options can't be used as they are."""


class TooLarge(Refusal):
    """The input is past a size limit."""


def quoted(value: object, longest: int = 60) -> str:
    """A user's value, fit to stand in a message: quoted, escaped and cut short."""
    text = str(value)
    return repr(text if len(text) <= longest else text[:longest] + "…")
