"""Reading a live flight recorder, and what a failed first append leaves."""
import itertools
import subprocess
import threading
import time

import pytest

ROWS = 200


@pytest.fixture
def recorder(logctl, tmp_path):
    """Feeds ticks until the test ends. Gives a wait for the pruning to pass a tick."""
    writer = subprocess.Popen([logctl.path, "append", "run.log", "--keep-ticks", "300",
                               "--flush-ms", "5"], cwd=tmp_path, stdin=subprocess.PIPE, text=True)
    stop = threading.Event()

    def feed():
        writer.stdin.write("tick,id,x\n")
        for tick in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            writer.stdin.write("".join(f"{tick},{row},{hash((tick, row)) % 999983}\n"
                                       for row in range(ROWS)))
        writer.stdin.close()

    def await_pruning(tick):
        while writer.poll() is None:
            lines = start(logctl, tmp_path, "hash").communicate()[0].split()
            if lines and int(lines[0].split(b",")[0]) > tick:
                return int(lines[-1].split(b",")[0])
            time.sleep(0.02)
        pytest.fail("the writer ended")

    feeder = threading.Thread(target=feed)
    feeder.start()
    yield await_pruning
    stop.set()
    feeder.join()
    writer.wait()


def start(logctl, folder, command, *options):
    return subprocess.Popen([logctl.path, command, "run.log", *options], cwd=folder,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def ticks_of(text):
    return [int(line.split(",")[0]) for line in text.splitlines()[1:]]


def assert_whole_window(ticks):
    assert len(ticks) >= 300 and ticks == list(range(ticks[0], ticks[-1] + 1))


def test_readers_get_a_whole_window_though_it_is_pruned_meanwhile(logctl, tmp_path, recorder):
    recorder(0)
    readers = [start(logctl, tmp_path, command) for command in ("dump", "materialize")]
    for reader in readers:
        reader.stdout.peek()
    recorder(recorder(0))
    stream, text = (reader.stdout.read() for reader in readers)
    assert [reader.wait() for reader in readers] == [0, 0]
    assert_whole_window(ticks_of(text.decode())[::ROWS])
    (tmp_path / "run.stream").write_bytes(stream)
    logctl("append", "dumped.log", "run.stream")
    logctl("slice", "run.log", "-o", "sliced.log")
    for log in "dumped.log", "sliced.log":
        assert_whole_window(ticks_of("tick,hash\n" + logctl("hash", log).stdout))
    for command in "dump", "materialize":
        reader = start(logctl, tmp_path, command, "--from", "0")
        assert b"tick 0 has been pruned" in reader.communicate()[1] and reader.returncode == 2


def test_a_follower_says_what_it_skipped(logctl, tmp_path, recorder):
    recorder(0)
    with start(logctl, tmp_path, "materialize", "--follow") as reader:
        reader.stdout.readline()
        recorder(recorder(0) + 1)
        ticks = (int(line.split(b",")[0]) for line in reader.stdout)
        before, after = next(pair for pair in itertools.pairwise(ticks) if pair[1] > pair[0] + 1)
        reader.kill()
        assert f"after {before} and before {after}\n" in reader.stderr.read().decode()


def test_a_failed_first_append_leaves_no_log(logctl, tmp_path):
    def append(text):
        return subprocess.run([logctl.path, "append", "run.log"], cwd=tmp_path, input=text,
                              capture_output=True).returncode

    bad = b"tick,id,x\nsoon,1,1\n"
    assert append(bad) == 2 and not list(tmp_path.iterdir())
    assert append(b"tick,id,x\n") == 0
    assert append(bad) == 2 and (tmp_path / "run.log").exists()
