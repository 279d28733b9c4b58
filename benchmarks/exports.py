"""The peak memory of each kind of export, for a store and for one 5 times as large.

python -m benchmarks.exports [WORD ...]    # only the outputs that have a word in their name
"""

from __future__ import annotations

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from streamspider.store.store import Store
from tests.store.samples import record
from tests.support.changes import write_look
from tests.support.s3_server import S3Server

ROWS, BODIES = 20_000, 60  # in the smaller store; a body has 1 MB
ROW_FORMATS = ("jsonl", "csv", "parquet", "pb")
EXPORTS = [
    *(("--task rows --items", f"a.{ending}") for ending in ROW_FORMATS),
    *(("--task bodies --bodies", f"a.{ending}") for ending in (*ROW_FORMATS, "warc")),
    *(("--changes", f"a.{ending}") for ending in ROW_FORMATS),
    ("--latest", "a.parquet"),
    ("--task bodies --bodies", "s3://lake/a.jsonl"),
    ("--task bodies --bodies", "s3://lake/a.parquet"),
]
# A child's own peak starts at its parent's, so a small process starts the export.
_MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "streamspider", *sys.argv[1:]], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_maxrss >> 10} MB, {used.ru_utime + used.ru_stime:.1f} s of CPU")
"""


def fill(url: str, times: int) -> None:
    with Store(url) as store:
        for start in range(0, ROWS * times, 1000):
            items = {
                n: {"sku": n, "price": n / 8, "tags": ["a"], "text": random.randbytes(1000).hex()}
                for n in range(start, start + 1000)
            }
            store.write([record(n, "rows", items=[item]) for n, item in items.items()])
            write_look(store, "w", "look", [(str(n), None, item) for n, item in items.items()])
        for n in range(BODIES * times):
            body = random.randbytes(2**19).hex().encode()
            store.write([record(n, "bodies", body=body, content_type="text/plain; charset=utf-8")])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, S3Server(Path(folder)) as s3:
        urls = [f"sqlite:///{folder}/{times}.db" for times in (1, 5)]
        for url, times in zip(urls, (1, 5), strict=True):
            fill(url, times)
        for words, name in EXPORTS:
            if not any(word in name for word in sys.argv[1:] or [""]):
                continue
            command = [sys.executable, "-c", _MEASURE, "export", *words.split(), "--output", name]
            found = (
                subprocess.run(
                    [*command, "--store", url],
                    cwd=folder,
                    env=os.environ | s3.environment,
                    capture_output=True,
                    text=True,
                    check=True,
                ).stdout.strip()
                for url in urls
            )
            print(f"{words} --output {name}: {'; '.join(found)}", flush=True)


if __name__ == "__main__":
    main()
