"""Size limits, full disks, signals and closed pipes, as commands meet them."""
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

TEXT = "t,id,x\n0,1,5\n1,1,6\n2,1,7\n"
READERS = [
    ["history", "run.log", "--rid", "1"],
    ["verify", "run.log"],
    ["bisect", "run.log", "run.log"],
    ["bisect", "run.log", "other.log"],
    ["bisect", "run.log", "other.log", "--json"],
    ["diff", "run.log", "other.log"],
    ["plot", "run.log", "--key", "x"],
    ["materialize", "run.log"],
    ["hash", "run.log"],
    ["info", "run.log"],
    ["dump", "run.log"],
]


def limited(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.fixture
def run_into(logctl, tmp_path):
    logctl("append", "run.log", input=TEXT)
    logctl("append", "other.log", input=TEXT.replace("6", "9"))
    return lambda output, command: subprocess.run(
        [logctl.path, *command], cwd=tmp_path, stdout=output, stderr=subprocess.PIPE, text=True,
        timeout=60)


@pytest.mark.parametrize("size", [0, 5000, 8192, 10000])
def test_a_size_limit_during_creation_is_named_and_leaves_nothing(logctl, tmp_path, size):
    done = logctl("append", "run.log", input=TEXT, check=False, preexec_fn=limited(size))
    assert done.returncode == 2 and "File too large" in done.stderr
    assert os.listdir(tmp_path) == []


def test_appending_goes_on_after_a_size_limit(logctl, tmp_path):
    logctl("append", "run.log", input=TEXT)
    before = logctl("hash", "run.log").stdout
    more = "t,id,x\n" + "".join(f"3,{i},{i ** 5 % 1000003}\n" for i in range(50_000))
    limit = (tmp_path / "run.log").stat().st_size + 20_000
    done = logctl("append", "run.log", input=more, check=False, preexec_fn=limited(limit))
    assert done.returncode == 2 and "File too large" in done.stderr
    assert logctl("hash", "run.log").stdout == before
    logctl("append", "run.log", input=more)
    logctl("verify", "run.log")
    assert len(logctl("materialize", "run.log", "--at", 3).stdout.splitlines()) == 1 + 50_000


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_commits_the_ticks_that_were_only_buffered(logctl, tmp_path, stop):
    with subprocess.Popen([logctl.path, "append", "run.log", "--flush-ms", "3600000"],
                          cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)) as writer:
        # A pipe holds far less than this, so the write returns only once tick 3 is being read.
        writer.stdin.write(TEXT + "3,1,8\n" * 1_500_000)
        writer.stdin.flush()
        time.sleep(0.3)
        assert logctl("hash", "run.log", check=False).stdout.count("\n") <= 1
        writer.send_signal(stop)
        assert writer.wait(60) == 2
    assert logctl("materialize", "run.log").stdout == TEXT.replace("t,id", "tick,rid")


@pytest.mark.parametrize("command", READERS, ids=" ".join)
def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(run_into, command):
    usual = run_into(subprocess.DEVNULL, command)
    assert usual.returncode < 2
    reader, writer = os.pipe()
    os.close(reader)
    done = run_into(writer, command)
    os.close(writer)
    assert done.returncode in (0, usual.returncode) and done.stderr in ("", usual.stderr)
    with open("/dev/full", "wb") as full:
        done = run_into(full, command)
    assert done.returncode == 2 and "No space left on device" in done.stderr


def test_running_out_of_memory_keeps_the_finished_ticks(logctl, tmp_path):
    if b"__asan_init" in Path(logctl.path).read_bytes():
        pytest.skip("ASan cannot start under a limit on memory")
    # The rows of tick 3 never end, and are gathered until memory runs out.
    rows = subprocess.Popen(["sh", "-c", 'printf "t,id,x\\n0,1,a\\n1,1,b\\n"; exec yes "3,1,$0"',
                             "x" * 10000], stdout=subprocess.PIPE)
    with rows:
        done = subprocess.run(
            [logctl.path, "append", "run.log"], cwd=tmp_path, stdin=rows.stdout, text=True,
            capture_output=True, timeout=60,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20)))
    assert done.returncode == 2
    assert "out of memory" in done.stderr and "the last is tick 1" in done.stderr
    assert "writer  closed" in logctl("info", "run.log").stdout
