"""Schemathesis, seeded: no request gets a 500, or an answer that the OpenAPI document doesn't describe."""

import os
import subprocess
import sys
from pathlib import Path

from tests.jobs import metric

DOCUMENT = Path(__file__).parents[2] / "openapi/openapi.json"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance"
CHECKS += ",response_schema_conformance"
# For a longer search, such as TEST_CONTRACT="--max-examples 300 --seed 2".
EFFORT = os.environ.get("TEST_CONTRACT", "--phases examples,fuzzing --max-examples 10 --seed 1").split()


def test_generated_requests_get_documented_answers(guarded_server, tmp_path):
    with guarded_server.with_key("contract-key") as api:
        dataset = api.upload(b"age,spend\n23,90\n25,110\n61,840\n")
        job = api.wait(api.submit(dataset_id=dataset["id"], k=2))
        api.call("PUT", "/v1/aliases/kept", json={"model_id": job["model_id"]})

    def predictions():
        with guarded_server.with_key("contract-key") as api:
            return metric(api, "request_seconds_count", route="/v1/models/{model}/predict", status="200")

    before = predictions()
    # Real things, or nearly every answer would be a 404. The alias `kept` guards its model against deletes.
    (tmp_path / "schemathesis.toml").write_text(f"""
        [[operations]]
        exclude-method = "DELETE"
        [operations.parameters]
        "path.model" = "kept"
        "path.job_id" = "{job["id"]}"
        "path.dataset_id" = "{dataset["id"]}"
        "path.name" = "other"

        [[operations]]
        include-method = "DELETE"
        parameters = {{ "path.name" = "other" }}
    """)
    command = [Path(sys.executable).with_name("schemathesis"), "run", DOCUMENT, "--url", guarded_server.url]
    command += ["--header", "Authorization: Bearer contract-key", "--checks", CHECKS]
    command += [*EFFORT, "--generation-database", "none"]
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert predictions() > before, "it never got as far as a model"
    assert not guarded_server.events("unexpected fault") + guarded_server.events("job crashed")
