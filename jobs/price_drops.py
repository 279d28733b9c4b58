"""Each price drop of a watch once, as JSON Lines in FOLDER/drops:

flink run -d -py jobs/price_drops.py FOLDER WATCH [--field NAME] [--stage NAME] [--percent N]

Prices that are missing, or cannot be read or compared, are listed in FOLDER/warnings.
"""

import argparse
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from pyflink.common import Encoder, Row, Types
from pyflink.datastream import (
    KeyedProcessFunction,
    OutputTag,
    RuntimeContext,
    StreamExecutionEnvironment,
)
from pyflink.datastream.connectors.file_system import FileSink, RollingPolicy
from pyflink.datastream.state import ValueStateDescriptor

from streamspider.flink import parse_price, read_changes

WARNINGS = OutputTag("warnings", Types.STRING())


class Drops(KeyedProcessFunction):  # type: ignore[misc]
    """Remembers each item's last price, since one that was sold out or gone may return cheaper."""

    def __init__(self, field: str, percent: float) -> None:
        self.field, self.percent = field, Decimal(str(percent))

    def open(self, runtime_context: RuntimeContext) -> None:
        self.last = runtime_context.get_state(ValueStateDescriptor("price", Types.STRING()))

    def process_element(self, change: Row, context: Any) -> Iterator[str | tuple[OutputTag, str]]:
        before, after = (json.loads(item or "{}") for item in (change.before, change.after))
        was, now = before.get(self.field), after.get(self.field)
        is_fresh = change.change == "new" or (change.change == "changed" and now != was)
        if not parse_price(was):
            was = json.loads(self.last.value() or "null")
        old, new = parse_price(was), parse_price(now)
        self.last.update(json.dumps(now if new else was))
        at = datetime.fromtimestamp(change.at.seconds, UTC).isoformat()
        line = {"cursor": change.cursor, "key": change.key, "url": change.url, "at": at}
        line |= {"before": was, "after": now}
        if (is_fresh and not new) or (old and new and old.currency != new.currency):
            yield WARNINGS, json.dumps(line)
        elif old and new and 0 <= new.amount < old.amount:
            percent = 100 * (old.amount - new.amount) / old.amount
            if percent >= self.percent:
                yield json.dumps(line | {"percent": float(round(percent, 1))})


def files(folder: str) -> FileSink:
    sink = FileSink.for_row_format(folder, Encoder.simple_string_encoder())
    return sink.with_rolling_policy(RollingPolicy.on_checkpoint_rolling_policy()).build()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="an absolute path or URL that every TaskManager can write")
    parser.add_argument("watch")
    parser.add_argument("--field", default="price", help="holds the price (default: price)")
    parser.add_argument("--stage", help="only this stage's items have prices")
    parser.add_argument("--percent", type=float, default=0, help="leave out smaller drops")
    parser.add_argument("--start", choices=("oldest", "now"), default="oldest")
    flags = parser.parse_args()
    if not 0 <= flags.percent <= 100:
        parser.error("give --percent from 0 to 100")

    env = StreamExecutionEnvironment.get_execution_environment()
    changes = read_changes(env, flags.watch, stage=flags.stage, start=flags.start)
    items = changes.key_by(lambda change: change.key, Types.STRING())
    drops = items.process(Drops(flags.field, flags.percent), Types.STRING()).uid("drops")
    warnings = drops.get_side_output(WARNINGS)
    drops.sink_to(files(f"{flags.folder}/drops")).uid("drop files")
    warnings.sink_to(files(f"{flags.folder}/warnings")).uid("warning files")
    env.execute(f"price drops of {flags.watch}")
