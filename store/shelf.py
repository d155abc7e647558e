"""Records of one kind, kept as JSON under their ids. A record is written last, so nothing half-stored ever shows."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, Field

from engine.errors import InvalidInput, quoted
from store.blobs import Blobs
from store.errors import NotFound
from store.ids import Kind, is_id

R = TypeVar("R", bound=BaseModel)


class Page(BaseModel, Generic[R]):
    items: list[R]
    next: str | None = Field(description="The `cursor` of the next page, or null on the last.")


def as_json(record: BaseModel) -> bytes:
    return record.model_dump_json().encode()


@dataclass(frozen=True)
class Shelf(Generic[R]):
    blobs: Blobs
    prefix: str
    record: type[R]
    kind: Kind
    noun: str  # What a message calls a record.

    def key(self, an_id: str) -> str:
        if not is_id(an_id, self.kind):
            raise NotFound(self.noun, an_id)
        return f"{self.prefix}/{an_id}"

    def find(self, an_id: str) -> R | None:
        content = self.blobs.get(self.key(an_id))
        return None if content is None else self.record.model_validate_json(content)

    def get(self, an_id: str) -> R:
        if (record := self.find(an_id)) is None:
            raise NotFound(self.noun, an_id)
        return record

    def has(self, an_id: str) -> bool:
        return self.blobs.exists(self.key(an_id))

    def put(self, an_id: str, record: R) -> None:
        self.blobs.put(self.key(an_id), as_json(record))

    def create(self, an_id: str, record: R) -> bool:
        return self.blobs.create(self.key(an_id), as_json(record))

    def remove(self, an_id: str) -> None:
        self.blobs.delete(self.key(an_id))

    def ids(self, after: str = "", limit: int | None = None) -> list[str]:
        """Newest first."""
        return [name for name in self.blobs.names(self.prefix, after, limit) if is_id(name, self.kind)]

    def page(self, limit: int, cursor: str | None) -> Page[R]:
        if cursor is not None and not is_id(cursor, self.kind):
            raise InvalidInput("invalid_cursor", f"{quoted(cursor)} is no cursor of this list. Pass a page's `next`.")
        ids = self.ids(cursor or "", limit + 1)
        items = [record for record in self.blobs.each(self.find, ids[:limit]) if record]
        return Page(items=items, next=ids[limit - 1] if len(ids) > limit else None)
