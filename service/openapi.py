"""The OpenAPI document. Routes read their own bodies, so they declare them through the helpers here."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from service.problems import MEDIA_TYPE, Problem

_REFERENCE = "#/components/schemas/{model}"
_BINARY = {"schema": {"type": "string", "format": "binary"}}
_body_shapes: list[type[BaseModel]] = [Problem]


def body(shape: type[BaseModel] | None = None, *file_types: str, multipart: bool = False) -> dict[str, Any]:
    content: dict[str, Any] = {}
    if shape:
        _body_shapes.append(shape)
        content["application/json"] = {"schema": {"$ref": _REFERENCE.format(model=shape.__name__)}}
    if multipart:
        form = {"type": "object", "required": ["file"], "properties": {"file": _BINARY["schema"]}}
        content["multipart/form-data"] = {"schema": form}
    return {"requestBody": {"required": True, "content": content | dict.fromkeys(file_types, _BINARY)}}


def also_as(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": dict.fromkeys(media_types, _BINARY)}}


def complete(app: FastAPI) -> dict[str, Any]:
    """FastAPI's document, with the bodies' schemas, the key, and problem documents in place of its own errors."""
    document = FastAPI.openapi(app)
    schemas = document["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    _, declared = models_json_schema([(shape, "validation") for shape in _body_shapes], ref_template=_REFERENCE)
    document["components"] = {
        "schemas": dict(sorted((declared["$defs"] | schemas).items())),
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer", "description": "If the server has keys."}},
    }
    problem = {"content": {MEDIA_TYPE: {"schema": {"$ref": _REFERENCE.format(model="Problem")}}}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"]["4XX"] = {"description": "Refused; `detail` says why.", **problem}
            operation["responses"]["503"] = {"description": "Not now; try again after `Retry-After`.", **problem}
            if path.startswith(("/v1", "/metrics")):
                operation["security"] = [{"key": []}]
    return document
