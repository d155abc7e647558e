import json
from pathlib import Path

import pytest

from service import schemas
from service.app import describe_api

COMMITTED = Path(__file__).parents[2] / "openapi/openapi.json"


def test_the_committed_document_is_the_generated_one():
    assert json.loads(COMMITTED.read_text()) == describe_api().openapi(), "run scripts/openapi"


@pytest.mark.parametrize(
    "name", ["FitRequest", "PredictRequest", "PredictionsRequest", "RenameRequest", "AliasRequest", "Prediction"]
)
def test_its_examples_are_valid(name):
    examples = describe_api().openapi()["components"]["schemas"][name]["examples"]
    assert [getattr(schemas, name).model_validate(example) for example in examples]
