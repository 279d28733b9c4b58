"""uv run --group bench python -m benchmarks [NAME ...]"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
from pathlib import Path

from benchmarks import articles, behaviour, growth, rendering, report, speed, startup, stores, tasks
from benchmarks.measure import RejectedRun, Skipped

BENCHMARKS = {
    one.__name__: one
    for one in (
        speed.real_sites,
        speed.cpu,
        articles.real_pages,
        speed.scrapy_spider,
        speed.one_site,
        behaviour.behaviour,
        behaviour.polite_rate,
        growth.urls,
        growth.frontier,
        startup.startup,
        startup.idle,
        tasks.tasks,
        tasks.waiting_tasks,
        stores.old_store,
        stores.store_writes,
        *rendering.PARTS,
    )
}


def main() -> None:
    listing = "\n".join(f"  {name:13} {one.__doc__}" for name, one in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        usage=__doc__,
        epilog=f"benchmarks:\n{listing}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="default: all. `rendering` is all render_*"
    )
    parser.add_argument("--runs", type=int, default=3, help="rounds of each (default: 3)")
    parser.add_argument("--size", type=float, default=1.0, help="below 1 for a quick look")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("out"))
    flags = parser.parse_args()
    drawn = [one.__name__ for one in rendering.PARTS]
    names = [one for name in flags.names for one in (drawn if name == "rendering" else [name])]
    names = names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}")
    if not shutil.which("wget2") and {"real_sites", "cpu", "behaviour"} & set(names):
        parser.error("wget2 is not installed")
    if set(drawn) & set(names) and not all(map(shutil.which, ("npm", rendering.BROWSER))):
        parser.error(f"rendering needs npm and {rendering.BROWSER}")

    flags.out.mkdir(parents=True, exist_ok=True)
    saved = flags.out / "results.json"
    results: report.Results = json.loads(saved.read_text()) if saved.exists() else {}
    for name in names:
        if not (rows := _run(name, flags.runs, flags.size)):
            continue
        results[name] = rows
        saved.write_text(json.dumps(results, indent=1))
        (flags.out / "results.md").write_text(report.table(results))
        if name == "real_sites":
            report.plot(results[name], flags.out / "performance.png")
    print(report.table({name: results[name] for name in names if name in results}))


def _run(name: str, runs: int, size: float) -> dict[str, list[report.Figures]]:
    rows: dict[str, list[report.Figures]] = {}
    try:
        for _ in range(runs):
            for row, figures in BENCHMARKS[name](size):
                rows.setdefault(row, []).append(figures)
                shown = ", ".join(f"{figure} {value:.4g}" for figure, value in figures.items())
                print(f"{name}: {row}: {shown}", file=sys.stderr, flush=True)
    except Skipped as reason:
        print(f"{name}: skipped: {reason}", file=sys.stderr)
    except RejectedRun as error:
        sys.exit(f"{name}: a run is rejected: {error}")
    return rows


if __name__ == "__main__":
    main()
