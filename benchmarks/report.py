"""The table and the plot."""

from __future__ import annotations

from pathlib import Path
from statistics import median

from benchmarks.measure import Figures

Results = dict[str, dict[str, list[Figures]]]  # benchmark, row, run

# (what, benchmark, row above the line, row below it, figure, target)
RATIOS = (
    ("scrapy-redis's CPU / ours", "cpu", "scrapy-redis", "streamspider", "cpu_ms", "at least 5"),
    ("Scrapy's CPU / ours", "cpu", "Scrapy", "streamspider", "cpu_ms", "at least 3.5"),
    ("Crawlee's CPU / ours", "cpu", "Crawlee", "streamspider", "cpu_ms", "at least 3.5"),
    ("our CPU / wget2's", "cpu", "streamspider", "wget2", "cpu_ms", "at most 1.5"),
    (
        "with bodies / without",
        "cpu",
        "streamspider, keeping bodies",
        "streamspider",
        "cpu_ms",
        "at most 1.25",
    ),
    (
        "news with rules / pages",
        "cpu",
        "streamspider, news with site rules",
        "streamspider",
        "cpu_ms",
        "at most 2",
    ),
    ("2 workers / 1", "cpu", "streamspider, 2 workers", "streamspider", "cpu_ms", "at most 1.15"),
    (
        "news / its extractor alone",
        "real_pages",
        "streamspider, news",
        "trafilatura alone",
        "cpu_ms",
        "at most 1.2",
    ),
    (
        "our rate on one site / Scrapy's",
        "one_site",
        "streamspider",
        "Scrapy",
        "pages_per_s",
        "at least 1",
    ),
    (
        "our start-up / a bare job's",
        "startup",
        "streamspider",
        "bare PyFlink job",
        "first_request_s",
        "at most 1.3",
    ),
)


def _spread(values: list[float]) -> str:
    middle, least, most = (
        f"{float(f'{one:.3g}'):,g}" for one in (median(values), min(values), max(values))
    )
    return middle if least == most else f"{middle} ({least} to {most})"


def _table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def table(results: Results) -> str:
    """Medians, with the least and the most of the runs. Ratios are taken within each round."""
    ratios = []
    for what, benchmark, above, below, figure, target in RATIOS:
        if rows := results.get(benchmark):
            pairs = zip(rows[above], rows[below], strict=True)
            ratios.append([what, _spread([a[figure] / b[figure] for a, b in pairs]), target])
    parts = [_table(["ratio", "measured", "target"], ratios)] if ratios else []
    for benchmark, rows in results.items():
        figures = list(dict.fromkeys(name for runs in rows.values() for name in runs[0]))
        cells = [
            [
                row,
                *(
                    _spread([run.get(one, 0) for run in runs]) if one in runs[0] else ""
                    for one in figures
                ),
            ]
            for row, runs in rows.items()
        ]
        parts.append(_table([benchmark, *figures], cells))
    return "\n".join(parts)


def plot(rows: dict[str, list[Figures]], path: Path) -> None:
    from matplotlib.figure import Figure

    rates = {name: median(1000 / run["cpu_ms"] for run in runs) for name, runs in rows.items()}
    names = sorted(rates, key=rates.__getitem__)
    figure = Figure(figsize=(7.5, 3.2), layout="constrained")
    axes = figure.subplots()
    colours = ["#1f6feb" if name.startswith("streamspider") else "#9aa4b2" for name in names]
    axes.bar_label(
        axes.barh(names, [rates[name] for name in names], color=colours), fmt="%.0f", padding=3
    )
    axes.set_xlabel("pages per CPU-second, all processes counted")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
