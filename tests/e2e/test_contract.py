"""Schemathesis, seeded: no request gets a 500, or an answer that the OpenAPI document doesn't describe."""

import os
import subprocess
import sys
from pathlib import Path

from tests.jobs import SMALL

DOCUMENT = Path(__file__).parents[2] / "openapi/openapi.json"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance"
CHECKS += ",response_schema_conformance"
EXAMPLES = os.environ.get("TEST_CONTRACT_EXAMPLES", "8")


def test_generated_requests_get_documented_answers(guarded_server, tmp_path):
    with guarded_server.with_key("contract-key") as api:
        dataset = api.upload(b"x0\n1\n2\n9\n")
        job = api.wait(api.submit(**SMALL))
        api.call("PUT", "/v1/aliases/kept", json={"model_id": job["model_id"]})
    # Real things, or nearly every answer would be a 404. Deletes get made-up ones, and so leave these alone.
    (tmp_path / "schemathesis.toml").write_text(f"""
        [[operations]]
        exclude-method = "DELETE"
        [operations.parameters]
        "path.model" = "kept"
        "path.job_id" = "{job["id"]}"
        "path.dataset_id" = "{dataset["id"]}"
    """)
    command = [Path(sys.executable).with_name("schemathesis"), "run", DOCUMENT, "--url", guarded_server.url]
    command += ["--header", "Authorization: Bearer contract-key", "--checks", CHECKS, "--phases", "examples,fuzzing"]
    command += ["--seed", "1", "--max-examples", EXAMPLES, "--generation-database", "none"]
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert not guarded_server.events("unexpected fault") + guarded_server.events("job crashed")
