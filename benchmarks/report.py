"""The table and the plot."""

from __future__ import annotations

from pathlib import Path
from statistics import median

from benchmarks.measure import Figures

Results = dict[str, dict[str, list[Figures]]]  # benchmark, row, run

# By benchmark, figure and row; without a row, for all of them.
TARGETS = {
    ("real_sites", "ratio", "scrapy-redis"): "at least 6.5",
    ("real_sites", "ratio", "wget2"): "at least 1",
    ("cpu", "ratio", "scrapy-redis"): "at least 5",
    ("cpu", "ratio", "Scrapy"): "at least 3.5",
    ("cpu", "ratio", "Crawlee"): "at least 3.5",
    ("cpu", "ratio", "wget2"): "at least 0.91",
    ("cpu", "ratio", "streamspider, keeping bodies"): "at most 1.25",
    ("cpu", "ratio", "streamspider, news with site rules"): "at most 2",
    ("cpu", "ratio", "streamspider, 2 workers"): "at most 1.15",
    ("real_pages", "ratio", "streamspider, news"): "at most 0.25",
    ("real_pages", "ratio", "streamspider, content"): "at most 0.25",
    ("real_pages", "ratio", "streamspider, pages with every link new"): "at most 1.5",
    ("real_pages", "ratio", "streamspider, pages with a handshake each"): "at most 1.5",
    ("scrapy_spider", "ratio", "scrapy-redis, Spider"): "at least 2",
    ("one_site", "ratio"): "at least 1",
    ("polite_rate", "share_of_allowed"): "at least 0.9",
    ("polite_rate", "shortest_gap_s"): "at least 5",
    ("urls", "ratio"): "at most 1.2",
    ("frontier", "ratio"): "at most 1.2",
    ("frontier", "redis_cpu_ms"): "at most 0.1",
    ("frontier", "longest_script_ms"): "at most 50",
    ("frontier", "bytes_per_seen_url"): "at most 16",
    ("frontier", "bytes_per_queued_url_beyond_its_length"): "at most 30",
    ("tasks", "result_s"): "at most 0.3",
    ("tasks", "each_s"): "at most 0.3",
    ("tasks", "queued_per_s"): "at least 30",
    ("tasks", "ratio"): "at most 1.2",
    ("tasks", "other_host_waits_s"): "under 1",
    ("tasks", "cpu_s"): "at most 20 for a million",
    ("waiting_tasks", "seconds"): "at most 0.1 for the dashboard",
    ("old_store", "failed_pages_s"): "at most 0.1",
    ("startup", "ratio"): "at most 1.3",
    ("startup", "first_output_s"): "at most 1",
    ("render_cpu", "ratio"): "at least 1.43",
    ("render_auto", "ratio"): "at least 5",
    ("render_memory", "ratio"): "at most 1.1",
    ("idle", "percent_of_a_core"): "under 5",
}


def _spread(values: list[float]) -> str:
    middle, least, most = (
        f"{float(f'{one:.3g}'):,g}" for one in (median(values), min(values), max(values))
    )
    return middle if least == most else f"{middle} ({least} to {most})"


def _table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def table(results: Results) -> str:
    """Medians, with the least and the most of the rounds."""
    parts = []
    for benchmark, rows in results.items():
        figures = list(dict.fromkeys(name for runs in rows.values() for name in runs[0]))
        cells = [
            [row, *(_cell(benchmark, row, one, runs) for one in figures)]
            for row, runs in rows.items()
        ]
        parts.append(_table([benchmark, *figures], cells))
    return "\n".join(parts)


def _cell(benchmark: str, row: str, figure: str, runs: list[Figures]) -> str:
    if figure not in runs[0]:
        return ""
    text = _spread([run.get(figure, 0) for run in runs])
    target = TARGETS.get((benchmark, figure, row)) or TARGETS.get((benchmark, figure))
    return f"{text}; target: {target}" if target else text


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
