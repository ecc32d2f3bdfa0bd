"""Runs benchmarks and prints their rows: python -m benchmarks [--write] [AREA...]

--write also updates the rows that docs/benchmarks.md shows of those areas.
"""

import argparse
import os
import re
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench, Row, figure
from mapreduce.counting.count import warm

ROOT = Path(__file__).resolve().parents[1]
AREAS = (
    "counting",
    "languages",
    "phrases",
    "gil",
    "interfaces",
    "files",
    "formats",
    "documents",
    "datasets",
    "jobs",
    "crawl",
    "explore",
    "cluster",
    "server",
    "demonstration",
)
HEADING = (
    "| Measure | Through | Input | Lexmill | Beside | Its figure | Ratio | Target |\n"
    "|---|---|---|--:|---|--:|--:|---|"
)


def line(row: Row) -> str:
    ratio = target = ""
    met = True
    if row.peer is None:
        if row.at_most is not None:
            target, met = f"at most {figure(row.at_most, row.unit)}", row.ours <= row.at_most
    elif row.at_most is not None or row.unit != "s" or (not row.at_least and row.ours > row.peer):
        ratio = f"{row.ours / row.peer:.2f}× as {'long' if row.unit == 's' else 'much'}"
        if row.at_most is not None:
            target, met = f"at most {row.at_most:g}×", row.ours / row.peer <= row.at_most
    else:
        ratio = f"{row.peer / row.ours:.2f}× as fast"
        if row.at_least is not None:
            target, met = f"{row.at_least:g}×", row.peer / row.ours >= row.at_least
    ours, peer = figure(row.ours, row.unit), figure(row.peer, row.unit)
    cells = (row.measure, row.interface, row.input, ours, row.peer_name, peer, ratio, target)
    return f"| {' | '.join(cells)}{'' if met else ', **missed**'} |"


def write(area: str, heading: str, lines: list[str]) -> None:
    """Update the rows that the manual has chosen, and add any that misses its target."""
    page = ROOT / "docs" / "benchmarks.md"
    before, table, after = re.split(
        rf"(?s)(?<=<!-- {area} -->\n)(.*?)(?=<!-- end -->)", page.read_text("utf-8")
    )
    chosen = set(map(_subject, table.splitlines()))
    shown = (each for each in lines if _subject(each) in chosen or "**missed**" in each)
    page.write_text(before + "\n".join([heading, *shown, after]), "utf-8")


def _subject(line: str) -> tuple[str, ...]:
    """What a row measures: its first cells, without figures. Polars and DuckDB count as one."""
    cells = line.replace("DuckDB", "Polars").strip("| ").split(" | ")
    return *cells[:2], *(cell for cell in cells[2:5] if not cell[:1].isdigit())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", default=AREAS, metavar="AREA", help=", ".join(AREAS))
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    shared = ROOT.parent / "shared"
    corpora = Path(os.environ.get("CORPORA") or Path(tempfile.gettempdir(), "lexmill-corpora"))
    if not shared.is_dir():
        parser.error("the peers and corpora.sh are in ../shared, which is not there")
    if not (corpora / "zh.txt").exists():
        subprocess.run(["bash", shared / "corpora.sh", corpora], check=True)
    warm()  # Or the first short text would be counted in Python, and the second load the kernel.
    for area in arguments.areas:
        module = import_module(f"benchmarks.{area}")
        # An area with a heading of its own also lays out its own rows.
        heading, lines = getattr(module, "HEADING", HEADING), []
        print(f"\n{area}\n\n{heading}", flush=True)
        with tempfile.TemporaryDirectory(prefix="lexmill-bench-") as scratch:
            for row in module.rows(Bench(corpora, shared, Path(scratch))):
                lines.append(line(row) if isinstance(row, Row) else row)
                print(lines[-1], flush=True)
        if arguments.write:
            write(area, heading, lines)


if __name__ == "__main__":
    main()
