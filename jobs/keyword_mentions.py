"""Articles that mention a keyword, per source and window, as JSON Lines:

flink run -d -py jobs/keyword_mentions.py FOLDER KEYWORD... [--seconds N]
"""

import argparse

from pyflink.datastream import StreamExecutionEnvironment
from pyflink.table import DataTypes, StreamTableEnvironment, TableDescriptor
from pyflink.table.expressions import array, lit

from streamspider.flink import read_articles, to_table

QUERY = """
    SELECT window_start, window_end, source, keyword, COUNT(*) AS articles
    FROM TUMBLE(TABLE mentions, DESCRIPTOR(event_time), INTERVAL '{seconds:d}' SECOND(6))
    GROUP BY window_start, window_end, source, keyword
"""
MENTIONS = """
    SELECT event_time, COALESCE(source, PARSE_URL(url, 'HOST')) AS source, keyword
    FROM articles CROSS JOIN UNNEST(keywords) AS wanted (keyword)
    WHERE POSITION(LOWER(keyword) IN LOWER(title || CHR(10) || text)) > 0
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="an absolute path or URL that every TaskManager can write")
    parser.add_argument("keywords", nargs="+", metavar="KEYWORD")
    parser.add_argument("--seconds", type=int, default=600, help="of a window (default: 600)")
    flags = parser.parse_args()
    if not 0 < flags.seconds < 10**6 or not all(map(str.strip, flags.keywords)):
        parser.error("give --seconds from 1 to 999999, and no empty keyword")

    env = StreamExecutionEnvironment.get_execution_environment()
    tables = StreamTableEnvironment.create(env)
    tables.get_config().set("table.local-time-zone", "UTC").set("pipeline.name", "keyword mentions")

    # Keywords are values in a column, never part of the query's text.
    keywords = array(*(lit(word).cast(DataTypes.STRING()) for word in sorted(set(flags.keywords))))
    articles = to_table(tables, read_articles(env)).add_columns(keywords.alias("keywords"))
    tables.create_temporary_view("articles", articles)
    tables.create_temporary_view("mentions", tables.sql_query(MENTIONS))
    files = TableDescriptor.for_connector("filesystem").format("json").option("path", flags.folder)
    files.option("sink.rolling-policy.file-size", "1 b")  # finish a file at each checkpoint
    tables.sql_query(QUERY.format(seconds=flags.seconds)).execute_insert(files.build())
