"""The tutorials' commands, run in order in an empty folder. Their clicks are in web/pages."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def follow(name):
        text = (ROOT / "docs" / f"tutorial-{name}.md").read_text("utf-8")
        for file, content in re.findall(r"\*\*(\S+)\*\*\n\n```python\n(.*?)```", text, re.DOTALL):
            Path(file).write_text(content)
        for kind, block in re.findall(r"```(sh|console)\n(.*?)```", text, re.DOTALL):
            command, shown = block.removeprefix("$ ").split("\n", 1)
            done = subprocess.run(command, shell=True, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            if kind == "console":
                assert (done.stdout or done.stderr) == shown

    return follow


def test_the_lesson_on_threads_writes_its_page(follow):
    Path("book.txt").write_text("The whale saw the ship. " * 100)
    follow("threads")
    page = Path("lesson.html").read_text("utf-8")
    assert "Speed-up" in page
    assert "Combiner" in page


def test_documents_and_a_sheet_give_a_trend_by_year(follow):
    shutil.copy(ROOT / "static" / "reports.zip", ".")
    follow("figure")
    heading, *rows = openpyxl.load_workbook("trend.xlsx").active.values
    assert heading[0] == "year"
    assert len(rows) == 12


@pytest.mark.thorough
def test_shards_are_cleaned_on_a_cluster(follow):
    follow("cluster")
    assert set(os.listdir("clean")) == {
        "_SUCCESS",
        "part-r-00000.jsonl.gz",
        "part-r-00001.jsonl.gz",
    }
    assert "Reducer" in Path("job.html").read_text("utf-8")
