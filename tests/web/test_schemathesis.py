"""Generated requests against the API's own description, on a server that fetches no URL."""

import subprocess
import sys

import pytest

from mapreduce.settings import MIB
from tests.web_support import until

CHECKS = "not_a_server_error,response_schema_conformance"


@pytest.mark.thorough
def test_no_request_gets_a_server_error_or_an_undescribed_answer(start_server, tmp_path):
    server = start_server(allow_urls=False, max_upload=MIB)
    job = server.submit({"a.txt": "the whale and the sea", "b.txt": "the ship"})
    until(lambda: server.http.get(f"/api/jobs/{job['id']}/timing").status_code == 200)
    # Made-up ids would only ever meet the 404, so every route is given a job that is done.
    # The back ends are left to their own tests, since each would start a cluster.
    (tmp_path / "schemathesis.toml").write_text(
        f"""
        [parameters]
        "path.job_id" = "{job["id"]}"
        "path.measure" = "timing"
        "query.backend" = "threads"
        "query.word" = "the"
        "header.X-Lexmill-Key" = "{job["key"]}"
        """
    )
    run = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/openapi.json"]
    run += [f"--checks={CHECKS}", "--seed=6", "--max-examples=10", "--phases=coverage,fuzzing"]
    # Deleting goes last, or the other routes would lose their job.
    for methods in ("--exclude-method=DELETE", "--include-method=DELETE"):
        outcome = subprocess.run([*run, methods], cwd=tmp_path, capture_output=True, text=True)
        assert outcome.returncode == 0, outcome.stdout + server.log.read_text()
    assert server.http.get(f"/api/jobs/{job['id']}").status_code == 404
    assert "Traceback" not in server.log.read_text()
