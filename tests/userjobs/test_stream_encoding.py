"""Streaming with nothing but Python, so that it is tested on Windows too."""

import os
import sys

import pytest
from click.testing import CliRunner

from mapreduce.cli import lexmill


@pytest.mark.parametrize("on", ["threads", "processes"])
def test_a_python_command_reads_and_writes_utf_8(tmp_path, monkeypatch, on):
    monkeypatch.chdir(tmp_path)
    if os.name != "nt":  # There it is so unasked.
        monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    (tmp_path / "in.txt").write_text("Éclair 猫\n", "utf-8")
    (tmp_path / "m.py").write_text("for word in input().lower().split(): print(word)")
    mapper = "--mapper", f'"{sys.executable}" m.py', "--file", "m.py"
    done = CliRunner().invoke(lexmill, ["stream", *mapper, "in.txt", "-n", "1", "--on", on])
    assert done.stdout_bytes == "éclair\n猫\n".encode()
