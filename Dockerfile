# UNTESTED: this image has never been built. See docs/deployment.md.
# One image for the JobManager, the TaskManagers and the command line.
# PyFlink has no wheel for Linux on ARM.
FROM --platform=linux/amd64 python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-17-jre-headless tini \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir uv \
    && useradd --create-home spider

WORKDIR /app
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-cache --no-install-project
COPY README.md LICENSE ./
COPY pipeline pipeline
RUN uv sync --frozen --no-dev --no-cache --no-editable \
    && ln -s "$(.venv/bin/find_flink_home.py)" /opt/flink \
    && install -d -o spider /data /var/log/flink
COPY flink-conf flink-conf
COPY jobs jobs

ENV PATH=/app/.venv/bin:/opt/flink/bin:$PATH \
    FLINK_CONF_DIR=/app/flink-conf \
    FLINK_LOG_DIR=/var/log/flink \
    STREAMSPIDER_DATA=/data
USER spider
# Python workers outlive the shell that started them, so something must reap them.
ENTRYPOINT ["tini", "--"]
CMD ["streamspider", "--help"]
