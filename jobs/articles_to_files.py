"""Each article once, as JSON Lines: flink run -d -py jobs/articles_to_files.py FOLDER"""

import argparse
import json
from datetime import UTC, datetime

from pyflink.common import Encoder, Row, Types
from pyflink.common.time import Instant
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import FileSink, RollingPolicy

from streamspider.flink import read_articles


def iso_time(at: Instant) -> str:
    return datetime.fromtimestamp(at.seconds + at.nanos / 1e9, UTC).isoformat()


def json_line(article: Row) -> str:
    return json.dumps(article.as_dict(), ensure_ascii=False, default=iso_time)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="an absolute path or URL that every TaskManager can write")
    folder = parser.parse_args().folder

    env = StreamExecutionEnvironment.get_execution_environment()
    files = FileSink.for_row_format(folder, Encoder.simple_string_encoder())
    files.with_rolling_policy(RollingPolicy.on_checkpoint_rolling_policy())
    read_articles(env).map(json_line, Types.STRING()).sink_to(files.build()).uid("files")
    env.execute("articles to files")
