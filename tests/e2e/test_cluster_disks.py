"""Writers and readers on the nodes of a mocked cluster; see tests/torture/fake_cluster.c."""
import json
import os
import shutil
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

DISKS = ["no-locks", "local-locks", "caching"]


class Cluster:
    def __init__(self, logctl):
        self.logctl = logctl
        self.module = Path(logctl.path).parents[1] / "tests/torture/fake-cluster.so"
        self.disk = "caching"
        self.started = []

    def start(self, node, *args, clock=0):
        env = dict(os.environ, LD_PRELOAD=str(self.module), FAKE_NODE=str(node),
                   FAKE_DISK=self.disk, FAKE_CLOCK=str(clock),
                   ASAN_OPTIONS=os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")
        self.started.append(subprocess.Popen(
            [self.logctl.path, *args], cwd=self.logctl.directory, env=env, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        return self.started[-1]

    def run(self, node, *args, input="", clock=0):
        return finish(self.start(node, *args, clock=clock), input)

    def info(self, node, log="run.log", clock=0):
        code, out, _ = self.run(node, "info", log, "--json", clock=clock)
        return json.loads(out) if code == 0 else {}

    def writer(self, node, log="run.log", clock=0):
        """One that has stored tick 0, and is then idle inside tick 1."""
        process = self.start(node, "append", log, "--flush-ms", "10", clock=clock)
        send(process, "t,x:i32\n0,0\n1,1\n")
        for _ in range(2000):
            if self.info(node, log, clock).get("last_tick") == 0:
                return process
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        raise AssertionError("the writer stored nothing")

    def claims(self):
        return list(self.logctl.directory.glob(".logctl-writer-*"))


def send(process, text):
    process.stdin.write(text)
    process.stdin.flush()


def finish(process, text=""):
    out, err = process.communicate(text, timeout=100)
    return process.returncode, out, err


@pytest.fixture
def cluster(logctl):
    cluster = Cluster(logctl)
    if not cluster.module.exists():
        pytest.skip(f"{cluster.module} is not built")
    yield cluster
    for process in cluster.started:
        process.kill()
        process.wait()


@pytest.mark.parametrize("disk", DISKS)
def test_a_live_writer_keeps_others_out(cluster, tmp_path, disk):
    cluster.disk = disk
    writer = cluster.writer(1)
    (tmp_path / "more.csv").write_text("t,x\n9,9\n")
    others = [cluster.start(node, *command.split()) for node, command in [
        (1, "append run.log more.csv"), (2, "append run.log more.csv"),
        (3, "append run.log more.csv --overwrite"), (4, "prune run.log --before 0"),
        (5, "truncate run.log --after 0"), (6, "salvage run.log -o saved.log")]]
    for other in others:
        code, _, err = finish(other)
        assert code == 2 and "writer has this log open" in err, other.args
    assert cluster.info(1)["writer"] == cluster.info(2)["writer"] == "live"
    assert finish(writer)[0] == 0
    assert cluster.info(2)["writer"] == "closed"
    assert sorted(os.listdir(tmp_path)) == ["more.csv", "run.log"]


@pytest.mark.parametrize("disk, clock", [(disk, 0) for disk in DISKS]
                         + [("caching", 3600), ("caching", -10**8)])
def test_followers_on_another_node_see_every_tick(cluster, disk, clock):
    cluster.disk = disk
    cluster.run(3, "append", "other.log", input="t,x:i32\n0,0\n1,1\n2,2\n3,4\n")
    writer = cluster.writer(1, clock=clock)
    rows = cluster.start(2, "materialize", "run.log", "--follow")
    verdict = cluster.start(2, "bisect", "other.log", "run.log", "--follow")
    assert [rows.stdout.readline() for _ in range(2)] == ["tick,rid,x\n", "0,0,0\n"]
    send(writer, "2,2\n")
    assert rows.stdout.readline() == "1,0,1\n"
    assert finish(writer, "3,3\n")[0] == 0
    assert finish(rows) == (0, "2,0,2\n3,0,3\n", "")
    code, out, _ = finish(verdict)
    assert code == 1 and "tick 3" in out


def test_a_killed_job_goes_on_elsewhere_and_an_idle_one_stays(cluster, tmp_path):
    idle, stopped = cluster.writer(1, "idle.log"), cluster.writer(2, "stopped.log")
    killed = cluster.writer(3)
    follower = cluster.start(4, "materialize", "idle.log", "--follow")
    lost = cluster.writer(5, "lost.log")
    mourner = cluster.start(4, "materialize", "lost.log", "--follow")
    stopped.send_signal(signal.SIGSTOP)
    killed.kill()
    lost.kill()
    usurper = cluster.start(4, "append", "stopped.log")
    send(usurper, "t,x\n5,5\n")
    heirs = [cluster.start(node, "append", "run.log") for node in (6, 7, 8)]
    while sum(heir.poll() is None for heir in heirs) > 1:
        time.sleep(0.05)
    [heir] = [heir for heir in heirs if heir.poll() is None]
    assert finish(heir, "t,x\n1,7\n")[0] == 0
    assert sorted(heir.returncode for heir in heirs) == [0, 2, 2]
    assert cluster.run(9, "materialize", "run.log")[1] == "tick,rid,x\n0,0,0\n1,0,7\n"

    assert "the writer of lost.log died" in finish(mourner)[2]
    stopped.send_signal(signal.SIGCONT)
    code, _, err = finish(stopped, "2,2\n")
    assert code == 2 and "another writer took the log over" in err
    assert finish(usurper)[0] == 0
    assert cluster.run(9, "materialize", "stopped.log")[1] == "tick,rid,x\n0,0,0\n5,0,5\n"

    assert follower.poll() is None and cluster.info(4, "idle.log")["writer"] == "live"
    assert finish(idle)[0] == 0
    assert finish(follower)[1] == "tick,rid,x\n0,0,0\n1,0,1\n"


def test_the_viewer_on_another_node_keeps_up(cluster):
    writer = cluster.writer(1)
    address = cluster.start(2, "view", "run.log").stdout.readline().strip()

    def ask():
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                address + "run") as answer:
            return answer.read().decode().replace(" ", "")

    assert '"live":true' in ask()
    assert finish(writer, "77,2\n")[0] == 0
    assert '"live":false' in ask() and '"77"' in ask()


def test_its_own_node_knows_a_killed_writer_without_locks(cluster):
    cluster.disk = "no-locks"
    writer = cluster.writer(1)
    writer.kill()
    writer.wait()
    assert cluster.info(1)["writer"] == "died"
    assert cluster.run(1, "append", "run.log", input="t,x\n1,1\n")[0] == 0
    assert cluster.claims() == []


def test_a_claim_goes_with_a_rename_and_not_with_a_copy(cluster, tmp_path):
    writer = cluster.writer(1)
    (tmp_path / "copy").mkdir()
    for path in [tmp_path / "run.log", *cluster.claims()]:
        shutil.copy(path, tmp_path / "copy")
    (tmp_path / "run.log").rename(tmp_path / "new.log")
    assert cluster.info(2, "copy/run.log")["writer"] == "died"
    assert cluster.info(2, "new.log")["writer"] == "live"
    assert finish(writer)[0] == 0 and cluster.claims() == []


def test_a_local_disk_gets_no_claim(logctl, tmp_path):
    with subprocess.Popen([logctl.path, "append", "run.log"], cwd=tmp_path, text=True,
                          stdin=subprocess.PIPE, stderr=subprocess.PIPE) as writer:
        send(writer, "t,x\n0,0\n1,1\n")
        writer.stderr.readline()
        assert os.listdir(tmp_path) == ["run.log"]
        finish(writer)
