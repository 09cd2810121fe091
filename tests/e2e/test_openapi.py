"""Schemathesis tries the server against its own description."""

import subprocess
import sys
from pathlib import Path

import pytest

from cli import Engram
from served import Served

# That a file holds text, or is an export, is more than a schema can say.
CONFIGURATION = """
[[operations]]
include-operation-id = ["add_file", "import"]
checks.positive_data_acceptance.expected-statuses = ["200", "400", "422"]
"""


@pytest.mark.slow
def test_schemathesis_finds_nothing(engram: Engram) -> None:
    engram.add("-", "--id", "ferry", stdin="The last ferry leaves at 21:40.")
    engram.write("schemathesis.toml", CONFIGURATION)
    with Served(engram, "--token", "s3cret", "--context", 256, "--allow", ".") as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += ["--header", "Authorization: Bearer s3cret", "--checks", "all"]
        command += ["--max-examples", "20", "--seed", "1", "--generation-database", "none"]
        run = subprocess.run(
            command, cwd=engram.folder, env=engram.env, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stdout[-20000:]
    engram.check_store()
