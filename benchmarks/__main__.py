"""Runs benchmarks and prints their rows: python -m benchmarks [--write] [AREA...]

--write also replaces those areas' tables in docs/benchmarks.md.
"""

import argparse
import os
import re
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench, Row, figure

ROOT = Path(__file__).resolve().parents[1]
AREAS = (
    "counting",
    "languages",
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


def write(area: str, table: str) -> None:
    page = ROOT / "docs" / "benchmarks.md"
    place = re.compile(rf"(?<=<!-- {area} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    page.write_text(place.sub(lambda _: table, page.read_text("utf-8"), count=1), "utf-8")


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
    for area in arguments.areas:
        module = import_module(f"benchmarks.{area}")
        # An area with a heading of its own also lays out its own rows.
        lines = [getattr(module, "HEADING", HEADING)]
        print(f"\n{area}\n\n{lines[0]}", flush=True)
        with tempfile.TemporaryDirectory(prefix="lexmill-bench-") as scratch:
            for row in module.rows(Bench(corpora, shared, Path(scratch))):
                text, routine = (line(row), row.routine) if isinstance(row, Row) else (row, False)
                print(text, flush=True)
                if not routine or "**missed**" in text:
                    lines.append(text)
        if arguments.write:
            write(area, "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
