"""Fitted models, each with its labels and findings."""

from datetime import datetime

from engine.pipeline import Fitted
from engine.segments.model import Model
from engine.segments.report import Findings
from store.blobs import Blobs
from store.errors import NotFound
from store.ids import made_at
from store.labels import StoredLabels
from store.shelf import Shelf, as_json


class StoredModel(Model):
    id: str
    name: str | None
    created_at: datetime
    dataset_id: str | None
    previous_model_id: str | None


class Models:
    def __init__(self, blobs: Blobs, root: str) -> None:
        self._blobs, self._files = blobs, f"{root}/files"
        self.shelf = Shelf(blobs, f"{root}/models", StoredModel, "model", "model")

    def draft(
        self, model_id: str, fitted: Fitted, name: str | None, dataset_id: str | None, previous_id: str | None
    ) -> None:
        """Writes everything, where nobody sees it until `publish`."""
        origin = {"dataset_id": dataset_id, "previous_model_id": previous_id}
        model = StoredModel(**dict(fitted.model) | origin, id=model_id, name=name, created_at=made_at(model_id))
        self.labels(model).write(fitted.labels)
        self._blobs.put(self._findings_key(model_id), as_json(fitted.findings))
        self._blobs.put(self._draft_key(model_id), as_json(model))

    def publish(self, model_id: str) -> None:
        """Safe to repeat: the draft goes with it, so a model that was since deleted doesn't come back."""
        if (draft := self._blobs.get(self._draft_key(model_id))) is None:
            return
        created = self._blobs.create(self.shelf.key(model_id), draft)
        if created and not self._blobs.exists(self._findings_key(model_id)):  # Published and erased meanwhile.
            self.shelf.remove(model_id)
        self._blobs.delete(self._draft_key(model_id))

    def is_draft(self, model_id: str) -> bool:
        return self._blobs.exists(self._draft_key(model_id))

    def manifest(self, model_id: str) -> bytes:
        if (content := self._blobs.get(self.shelf.key(model_id))) is None:
            raise NotFound("model", model_id)
        return content

    def labels(self, model: StoredModel) -> StoredLabels:
        return StoredLabels(self._blobs, f"{self._files}/{model.id}", model.rows)

    def findings(self, model: StoredModel) -> Findings:
        if (content := self._blobs.get(self._findings_key(model.id))) is None:
            raise NotFound("model", model.id)
        findings = Findings.model_validate_json(content)
        findings.report.take_names(model)
        return findings

    def rename(self, model_id: str, names: dict[int, str]) -> StoredModel:
        def renamed(content: bytes | None) -> bytes:
            if content is None:
                raise NotFound("model", model_id)
            model = StoredModel.model_validate_json(content)
            model.rename(names)
            return as_json(model)

        self._blobs.update(self.shelf.key(model_id), renamed)
        return self.shelf.get(model_id)

    def erase(self, model_id: str) -> None:
        """Takes no notice of aliases; `Aliases.delete_model` does."""
        self._blobs.delete(self._draft_key(model_id))
        self.shelf.remove(model_id)
        self._blobs.delete_under(f"{self._files}/{model_id}")
        self.shelf.remove(model_id)  # A late `publish` may have put it back while the files were still there.

    def _findings_key(self, model_id: str) -> str:
        return f"{self._files}/{model_id}/findings.json"

    def _draft_key(self, model_id: str) -> str:
        return f"{self._files}/{model_id}/draft.json"
