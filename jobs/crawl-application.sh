#!/usr/bin/env bash
# A JobManager that submits the crawl job each time it starts: Flink's application mode.
#   jobs/crawl-application.sh [-D KEY=VALUE ...] [the flags of `streamspider run`]
# It stays in the foreground, for a service manager to restart.
set -euo pipefail

settings=()
while [[ ${1:-} == -D* ]]; do
    if [[ $1 == -D ]]; then
        settings+=("-D${2:?-D needs KEY=VALUE}")
        shift
    else
        settings+=("$1")
    fi
    shift
done

exec "$(find_flink_home.py)/bin/standalone-job.sh" start-foreground \
    ${settings[@]+"${settings[@]}"} \
    --job-classname org.apache.flink.client.python.PythonDriver \
    -py "$(cd "$(dirname "$0")" && pwd)/crawl.py" "$@"
