#!/bin/sh
# A local JVM runs this in place of PyFlink's script of the same name. Flink sets $python.
exec "$python" -I -S "${0%/*}/request_worker.py" "$@"
