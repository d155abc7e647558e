"""Names that callers use in place of a model's id.

A tenant's aliases are one document, changed atomically. A model is marked there before it is deleted, so an alias
and a delete that race can't both win.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from engine.errors import InvalidInput, quoted
from store.blobs import Blobs
from store.errors import Conflict, NotFound
from store.ids import is_id
from store.models import Models
from store.shelf import Page, as_json

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
MOST_ALIASES = 10_000


class Alias(BaseModel):
    name: str
    model_id: str
    previous_model_id: str | None = Field(description="Where it pointed before, to point it back.")
    updated_at: datetime


class _Catalogue(BaseModel):
    revision: int = 0  # Makes each version's bytes differ, which is what S3 compares.
    aliases: dict[str, Alias] = {}
    being_deleted: set[str] = set()


class Aliases:
    def __init__(self, blobs: Blobs, root: str, models: Models) -> None:
        self._blobs, self._key, self._models = blobs, f"{root}/aliases", models

    def resolve(self, reference: str) -> str:
        """The id of the model that an id or an alias names."""
        if is_id(reference):
            return reference
        if (alias := self._read().aliases.get(reference)) is None:
            raise NotFound("model", reference)
        return alias.model_id

    def get(self, name: str) -> Alias:
        if (alias := self._read().aliases.get(name)) is None:
            raise NotFound("alias", name)
        return alias

    def page(self, limit: int, cursor: str | None) -> Page[Alias]:
        rest = [alias for name, alias in sorted(self._read().aliases.items()) if name > (cursor or "")]
        return Page(items=rest[:limit], next=rest[limit - 1].name if len(rest) > limit else None)

    def point(self, name: str, model_id: str, force: bool) -> Alias:
        if not NAME.fullmatch(name) or is_id(name):
            rule = "Use up to 64 letters, digits, dots, dashes and underscores, and nothing that looks like an id."
            raise InvalidInput("invalid_alias", f"{quoted(name)} can't be an alias. {rule}")
        alias = Alias(name=name, model_id=model_id, previous_model_id=None, updated_at=datetime.now(UTC))

        def move(catalogue: _Catalogue) -> None:
            features = self._models.shelf.get(model_id).features
            if model_id in catalogue.being_deleted:
                raise NotFound("model", model_id)
            if current := catalogue.aliases.get(name):
                alias.previous_model_id = (
                    current.previous_model_id if current.model_id == model_id else current.model_id
                )
                if not force and (old := self._models.shelf.find(current.model_id)) and old.features != features:
                    detail = (
                        f"Callers of {quoted(name)} send {quoted(', '.join(old.features), 300)}, but this model takes "
                        f'{quoted(", ".join(features), 300)}. Add "force": true to move it anyway.'
                    )
                    raise Conflict("features_differ", detail)
            elif len(catalogue.aliases) >= MOST_ALIASES:
                raise InvalidInput("too_many_aliases", f"A tenant may have {MOST_ALIASES:,} aliases. Delete some.")
            catalogue.aliases[name] = alias

        self._change(move)
        return alias

    def delete(self, name: str) -> None:
        def remove(catalogue: _Catalogue) -> None:
            if not catalogue.aliases.pop(name, None):
                raise NotFound("alias", name)

        self._change(remove)

    def delete_model(self, model_id: str) -> None:
        def mark(catalogue: _Catalogue) -> None:
            self._models.manifest(model_id)
            if names := [name for name, alias in catalogue.aliases.items() if alias.model_id == model_id]:
                raise Conflict(
                    "model_in_use", f"The alias {quoted(names[0])} names this model. Move or delete it first."
                )
            catalogue.being_deleted.add(model_id)

        self._change(mark)
        self._models.erase(model_id)
        self._change(lambda catalogue: catalogue.being_deleted.discard(model_id))

    def finish_deletes(self) -> None:
        """Completes the deletes that a crash interrupted."""
        if doomed := self._read().being_deleted:
            for model_id in doomed:
                self._models.erase(model_id)
            self._change(lambda catalogue: catalogue.being_deleted.difference_update(doomed))

    def _read(self) -> _Catalogue:
        return _Catalogue.model_validate_json(self._blobs.get(self._key) or b"{}")

    def _change(self, change: Callable[[_Catalogue], None]) -> None:
        def changed(content: bytes | None) -> bytes:
            catalogue = _Catalogue.model_validate_json(content or b"{}")
            change(catalogue)
            catalogue.revision += 1
            return as_json(catalogue)

        self._blobs.update(self._key, changed)
