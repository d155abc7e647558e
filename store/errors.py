"""What can go wrong with stored things."""

from engine.errors import Refusal, quoted


class NotFound(Refusal):
    def __init__(self, kind: str, reference: str) -> None:
        super().__init__(f"{kind}_not_found", f"There is no {kind} {quoted(reference)}. It may have been deleted.")


class Conflict(Refusal):
    """The request is sound, but not while things are as they are."""


class StoreUnavailable(Refusal):
    """The disk is full, or the bucket is out of reach. Nothing stored is harmed, and a later try may work."""


class UnusableStore(Exception):
    """The store can't be opened by this release."""
