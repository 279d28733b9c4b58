import os
import threading

from streamspider.flink.local import output
from streamspider.flink.local.output import Sender, receiving


def test_long_lines_of_several_writers_arrive_whole_and_in_order(tmp_path):
    shown = []

    def write(letter):
        sender = Sender(tmp_path, 1)
        for number in range(100):
            sender.write(f"{number} {letter * 9000}".encode())
            sender.write(b"\n")

    with receiving(tmp_path, lambda stream, lines: shown.extend((stream, one) for one in lines)):
        threads = [threading.Thread(target=write, args=(letter,)) for letter in "aé"]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        Sender(tmp_path, 2).write(b"no end")
    assert shown.pop() == ("stderr", "no end")
    for letter in "aé":
        its_lines = [line for _, line in shown if line.endswith(letter)]
        assert its_lines == [f"{number} {letter * 9000}" for number in range(100)]


def test_a_reader_that_is_held_up_holds_up_no_worker_and_learns_of_the_gap(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_PATIENCE_MS", 10)
    shown, go_on = [], threading.Event()

    def show(stream, lines):
        go_on.wait()
        shown.extend(lines)

    with receiving(tmp_path, show):
        sender = Sender(tmp_path, 1)
        for _ in range(1000):
            sender.write(b"x" * 399 + b"\n")
        go_on.set()
    assert 0 < shown.count("x" * 399) < 1000
    assert any("output is missing" in line for line in shown)


def test_a_broken_stream_does_not_stop_the_reading(tmp_path):
    shown = []

    def show(stream, lines):
        if stream == "stdout":
            raise BrokenPipeError
        shown.extend(lines)

    with receiving(tmp_path, show):
        Sender(tmp_path, 1).write(os.urandom(200_000) + b"\n")
        Sender(tmp_path, 2).write(b"last\n")
    assert shown == ["last"]
