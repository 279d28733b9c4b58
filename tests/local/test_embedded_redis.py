import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import redis

from streamspider.errors import StreamspiderError
from streamspider.local.redis import embedded_redis
from tests.support.flink_cluster import is_alive
from tests.support.waiting import wait_for


def ask(url, *command):
    with redis.Redis.from_url(url) as client:
        return client.execute_command(*command)


def server_of(url):
    return psutil.Process(ask(url, "INFO")["process_id"])


@pytest.mark.parametrize("name", ["data", "my données #1 100%", "long" * 50])
def test_data_outlives_the_server(tmp_path, name):
    for count in (1, 2):
        with embedded_redis(tmp_path / name) as url:
            assert ask(url, "INCR", "runs") == count


def test_the_server_is_private_and_out_of_reach_of_ctrl_c(tmp_path):
    with embedded_redis(tmp_path) as url:
        server = server_of(url)
        assert server.net_connections("inet") == []
        assert stat.S_IMODE((tmp_path / "redis.sock").stat().st_mode) == 0o600
        assert os.getsid(server.pid) != os.getsid(0)


def test_the_last_user_to_leave_stops_the_server(tmp_path):
    first = embedded_redis(tmp_path)
    server = server_of(first.__enter__())
    with embedded_redis(tmp_path) as url:
        first.__exit__(None, None, None)
        assert server_of(url) == server
    wait_for(lambda: not is_alive(server), "Redis to end", 10)


def test_users_that_come_and_go_at_once_share_one_server(tmp_path):
    def visit(_):
        with embedded_redis(tmp_path) as url:
            return ask(url, "INCR", "visits")

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(visit, range(24))) == list(range(1, 25))


def test_a_server_orphaned_by_a_kill_is_adopted(tmp_path):
    code = (
        "import os, pathlib, psutil, sys; from streamspider.local.redis import embedded_redis\n"
        "with embedded_redis(pathlib.Path(sys.argv[1])):\n"
        "    [one.kill() for one in psutil.Process().children() if one.cwd() == '/']\n"  # keeper
        "    os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == -signal.SIGKILL
    orphan = psutil.Process(int((tmp_path / "redis" / "pid").read_text()))
    with embedded_redis(tmp_path) as url:
        assert server_of(url) == orphan
    wait_for(lambda: not is_alive(orphan), "Redis to end", 10)


def test_a_server_whose_folder_is_deleted_is_stopped_all_the_same(tmp_path):
    with embedded_redis(tmp_path / "data") as url:
        server = server_of(url)
        shutil.rmtree(tmp_path / "data")
    wait_for(lambda: not is_alive(server), "Redis to end", 10)


def test_a_server_killed_while_in_use_comes_back_with_its_data(tmp_path):
    with embedded_redis(tmp_path) as url:
        ask(url, "SET", "kept", "yes")
        server = server_of(url)
        server.kill()
        wait_for(lambda: not is_alive(server), "Redis to end", 10)

        def kept():
            try:
                return ask(url, "GET", "kept")
            except redis.ConnectionError:
                return None

        assert wait_for(kept, "Redis to come back", 30) == b"yes"


def damage(folder, tail):
    with embedded_redis(folder) as url:
        ask(url, "SET", "kept", "yes")
    with next(folder.glob("redis/*.incr.aof")).open("ab") as file:
        file.write(tail)


@pytest.mark.parametrize(
    "tail", [b"*3\r\n$3\r\nSE", bytes(9000), b"*3\r\n$3" + bytes(100)], ids=len
)
def test_a_torn_end_of_the_append_only_file_is_survived(tmp_path, tail):
    damage(tmp_path, tail)
    with embedded_redis(tmp_path) as url:
        assert ask(url, "GET", "kept") == b"yes"


def test_other_damage_is_reported_and_left_as_it_is(tmp_path):
    damage(tmp_path, b"nonsense\r\n")
    with (
        pytest.raises(StreamspiderError, match=r"did not start.*redis\.log"),
        embedded_redis(tmp_path),
    ):
        pass
    assert next(tmp_path.glob("redis/*.incr.aof")).read_bytes().endswith(b"nonsense\r\n")


def test_a_folder_that_cannot_be_written_gives_one_sentence(tmp_path):
    (tmp_path / "file").touch()
    with (
        pytest.raises(StreamspiderError, match="--data"),
        embedded_redis(tmp_path / "file" / "data"),
    ):
        pass
