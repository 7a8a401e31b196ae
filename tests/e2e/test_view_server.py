"""The viewer's server and its offline page, without a browser."""
import base64
import csv
import http.client
import io
import json
import random
import re
import signal
import struct
import subprocess
import time
import zlib
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest

TYPES = {"f32": "f4", "f64": "f8", "u8": "u1", "u32": "u4", "i32": "i4", "i64": "i8", "u64": "u8"}


def unpack(data):
    """A frame's head, with its rids and each column's cells in place of their offsets."""
    head = json.loads(data[4:4 + struct.unpack_from("<I", data)[0]])
    count = head["count"]
    head["rids"] = head["names"] or np.frombuffer(data, "u8", count, head["rids"]).tolist()
    head["cells"] = {}
    for column in head["columns"]:
        mask = np.frombuffer(data, "u1", (count + 7) // 8, column["mask"])
        values = column["strings"] or [1] * count
        if column["values"] is not None:
            assert column["values"] % 8 == 0
            values = np.frombuffer(data, TYPES[column["type"]], count, column["values"]).tolist()
        head["cells"][column["column"]] = [
            value if present else None
            for value, present in zip(values, np.unpackbits(mask, bitorder="little"))]
    return head


class Server:
    def __init__(self, logctl, arguments):
        self.process = subprocess.Popen([logctl.path, "view", *arguments], cwd=logctl.directory,
                                        stdout=subprocess.PIPE, text=True)
        self.address = urlsplit(self.process.stdout.readline().strip())

    def request(self, path, method="GET", **headers):
        connection = http.client.HTTPConnection(self.address.netloc, timeout=60)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        result = response.status, response.read()
        connection.close()
        return result

    def __call__(self, topic, status=200, **query):
        code, body = self.request(f"{self.address.path}{topic}?{urlencode(query, doseq=True)}")
        assert code == status, body
        return unpack(body) if (topic, code) == ("frame", 200) else json.loads(body)


@pytest.fixture
def serve(logctl):
    servers = []

    def start(*arguments):
        servers.append(Server(logctl, arguments))
        return servers[-1]

    yield start
    for server in servers:
        server.process.send_signal(signal.SIGINT)
        server.process.communicate(timeout=60)
    assert all(server.process.returncode == 0 for server in servers)


@pytest.fixture
def pair(ecosim):
    ecosim("--log", "a.log", "--ticks", 60, "--creatures", 60)
    ecosim("--log", "b.log", "--ticks", 60, "--creatures", 60, "--fault", "ulp@30")
    return "a.log", "b.log"


def append(logctl, name, rows, header="tick,rid,x:f64"):
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    logctl("append", name, "--table", "t", input=f"{header}\n{text}")
    return name


def recorded(page):
    return json.loads(re.search(r'id="recorded">(.*?)</script>', page, re.S)[1])


def recorded_frame(data, name):
    return unpack(zlib.decompress(base64.b64decode(data["frames"][name])))


def test_frames_and_rows_are_what_materialize_prints(logctl, serve, pair):
    server = serve(*pair)
    for side, log, tick in ("a", "a.log", 45), ("b", "b.log", 30), ("a", "a.log", 2):
        rows = list(csv.DictReader(io.StringIO(
            logctl("materialize", log, "--at", tick, "--table", "creature").stdout)))
        frame = server("frame", side=side, tick=tick, table="creature")
        assert frame["rids"] == [int(row["rid"]) for row in rows]
        assert frame["cells"]["energy"] == [np.float32(row["energy"]) for row in rows]
        assert frame["cells"]["sleepy"] == [1 if row["sleepy"] else None for row in rows]
        row = server("row", side=side, tick=tick, table="creature", rid=rows[5]["rid"])
        assert all((cell["text"] or "") == rows[5][cell["column"]] for cell in row["cells"])
        assert row["live"]


def test_phases_come_in_any_order_and_the_runs_part_in_the_blamed_one(serve, pair):
    server = serve(*pair)
    names = server("frame", tick=30, table="creature")["phases"]
    order = random.Random(1).sample(range(len(names)), len(names))
    differing = [phase for phase in order if len({
        str(server("frame", side=side, tick=30, phase=phase, table="creature")["cells"])
        for side in "ab"}) == 2]
    assert names[min(differing)] == server("verdict")["json"]["system"]


def test_the_verdict_is_bisects_and_follows_the_tolerances(logctl, serve, pair):
    server = serve(*pair, "--ulp", "energy=4")
    assert server("run")["options"]["ulp"] == ["energy=4"]
    verdict = server("verdict")
    assert verdict["text"] == logctl("bisect", *pair, check=False).stdout
    assert verdict["json"] == json.loads(logctl("bisect", *pair, "--json", check=False).stdout)
    assert not server("verdict", abs="1")["json"]["diverged"]
    spread = server("spread")
    assert next(t for t, rows in zip(spread["ticks"], spread["rows"]) if rows) == "30"
    assert "not \"x\"" in server("verdict", 400, abs="x")["error"]
    assert "nothing" in server("verdict", 404, ignore="nothing")["error"]


def test_moves_visit_the_recorded_ticks_in_a_s_numbering(logctl, serve):
    ticks = [3, 4, 10, 1000, 1001, 2**40]
    append(logctl, "a.log", [(tick, 1, tick) for tick in ticks])
    append(logctl, "b.log", [(tick + 7, 1, tick) for tick in ticks])
    server = serve("a.log", "b.log", "--offset", "7")
    for side in "ab":
        for earlier, later in zip(ticks, ticks[1:]):
            forth = server("frame", side=side, table="t", tick=earlier, move="next")
            back = server("frame", side=side, table="t", tick=later, move="previous")
            assert (back["tick"], forth["tick"]) == (str(earlier), str(later))
            assert forth["cells"]["x"] == [later]
    assert server("frame", table="t", tick=0)["outside"]


def test_a_series_has_gaps_and_values_that_are_not_finite(logctl, serve):
    server = serve(append(logctl, "a.log", [
        (0, 1, 1), (0, 2, 4), (1, 1, "nan"), (1, 2, 4), (2, 2, 5), (3, 1, "-inf"), (3, 2, 6)]))
    assert server("series", table="t", rid=1)["columns"] == {"x": [1, "nan", None, "-inf"]}
    whole = server("series", table="t")
    assert (whole["columns"]["x"], whole["rows"]) == ([2.5, 4, 5, 6], [2, 2, 1, 2])
    assert server("series", table="t", points=2)["ticks"] == ["0", "3"]


def test_thinning_keeps_the_same_rows_and_those_asked_for(logctl, serve):
    server = serve(append(logctl, "a.log", [
        (tick, rid, rid) for tick in (0, 1) for rid in range(tick, 3000)]))
    first, second = (server("frame", table="t", tick=tick, most=400, rid=[77, 2999])
                     for tick in (0, 1))
    assert (first["rows"], first["thinning"]) == (3000, 8) and 300 < first["count"] < 450
    assert {77, 2999} <= set(first["rids"]) - {0} == set(second["rids"])
    assert first["cells"]["x"] == first["rids"]


def test_a_live_log_is_followed(logctl, serve):
    server = serve(append(logctl, "a.log", [(0, 1, 1)]))
    assert not server("run")["runs"][0]["live"]
    with subprocess.Popen([logctl.path, "append", "a.log", "--table", "t"], cwd=logctl.directory,
                          stdin=subprocess.PIPE, text=True) as writer:
        writer.stdin.write("tick,rid,x:f64\n1,1,2\n2,1,3\n")
        writer.stdin.flush()
        deadline = time.monotonic() + 60
        while not server("run")["runs"][0]["live"]:
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert server("run")["runs"][0]["last_tick"] == "2"
    assert server("frame", table="t", tick=2)["cells"]["x"] == [3]


def test_a_log_that_is_cut_short_shows_what_is_left(logctl, ecosim, serve, tmp_path):
    ecosim("--log", "a.log", "--ticks", 20, "--creatures", 500)
    ecosim("--log", "a.log", "--ticks", 200, "--resume")
    data = (tmp_path / "a.log").read_bytes()
    (tmp_path / "cut.log").write_bytes(data[:len(data) // 2])
    server = serve("cut.log")
    assert (server("frame", table="creature", tick=5)["cells"]
            == serve("a.log")("frame", table="creature", tick=5)["cells"])
    server.request(f"{server.address.path}frame?table=creature&tick=199")
    assert "cut.log" in server("run")["runs"][0]["damage"]


def test_the_server_wants_its_token_its_host_and_a_read(logctl, serve):
    server = serve(append(logctl, "a.log", [(0, 1, 1)]))
    path = server.address.path
    assert server.address.hostname == "127.0.0.1" and path != serve("a.log").address.path
    status, page = server.request(path)
    assert status == 200 and b"default-src 'none'" in page
    assert server.request(path[:-1])[0] == 302
    assert [server.request(wrong)[0] for wrong in ("/", "/run", f"/{'0' * 32}/run")] == [403] * 3
    assert server.request(path, Host="localhost.example")[0] == 403
    assert server.request(path + "run", "POST")[0] == 405
    assert "no table" in server("frame", 400, table="u")["error"]
    assert "no side" in server("frame", 400, table="t", side="b")["error"]
    taken = logctl("view", "a.log", "--port", server.address.port, check=False)
    assert taken.returncode == 2 and "--port" in taken.stderr


def test_the_offline_page_holds_the_servers_answers(logctl, serve, pair):
    data = recorded(logctl("view", *pair, "-o", "-", "--from", 28, "--to", 33).stdout)
    server = serve(*pair)
    assert (data["tick"], data["ticks"]) == ("30", [str(tick) for tick in range(28, 34)])
    assert "28 to 33 of 0 to 59" in data["left_out"]
    assert (recorded_frame(data, "30/2/creature/b")
            == server("frame", side="b", tick=30, phase=2, table="creature"))
    assert (recorded_frame(data, "33//creature/a")["cells"]
            == server("frame", tick=33, table="creature")["cells"])


def test_the_offline_page_keeps_to_its_size_and_to_the_row_that_differs(logctl, tmp_path):
    rng = random.Random(2)
    rows = [(tick, rid, rng.random()) for tick in range(20) for rid in range(9000)]
    append(logctl, "a.log", rows)
    rows[10 * 9000 + 1234] = (10, 1234, 5)
    done = logctl("view", "a.log", append(logctl, "b.log", rows), "-o", "p.html", "--max-mb", 1)
    page = (tmp_path / "p.html").read_text()
    data = recorded(page)
    assert len(page.encode()) <= 10**6 and {"9", "10", "11"} < set(data["ticks"])
    assert "thinned" in data["left_out"] and data["left_out"] in done.stderr
    a, b = (recorded_frame(data, f"10//t/{side}") for side in "ab")
    assert a["rids"] == b["rids"] and 1234 in a["rids"] and a["count"] < 9000


def test_the_offline_page_gives_up_phases_before_ticks(logctl, pair):
    data = recorded(logctl("view", *pair, "-o", "-", "--max-mb", 2).stdout)
    assert len(data["ticks"]) == 60 and "Phases are left out" in data["left_out"]
    assert "30/1/creature/a" in data["frames"] and "50/1/creature/a" not in data["frames"]
    assert recorded_frame(data, "50//creature/a")["phases"] == []


def test_a_logs_text_cannot_end_the_pages_data(logctl):
    text = "</script><!--<b>"
    append(logctl, "a.log", [(0, text, text)], f"tick,rid,{text}:str")
    page = logctl("view", "a.log", "-o", "-").stdout
    frame = recorded_frame(recorded(page), "0//t/a")
    assert text not in page and (frame["rids"], frame["cells"]) == ([text], {text: [text]})
    assert recorded(page)["left_out"] == ""


@pytest.mark.parametrize("arguments, message", [
    (["missing.log"], "missing.log"),
    (["a.log", "--abs", "1"], "second log"),
    (["a.log", "a.log", "--ignore", "nothing"], "nothing"),
    (["a.log", "--port", "70000"], "65535"),
    (["a.log", "-o", "a.log"], "is a log"),
    (["a.log", "-o", "-", "--from", "5", "--to", "4"], "after --to"),
])
def test_mistakes_are_told_in_the_terminal(logctl, arguments, message):
    append(logctl, "a.log", [(0, 1, 1)])
    done = logctl("view", *arguments, check=False)
    assert done.returncode == 2 and message in done.stderr
