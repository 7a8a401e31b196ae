"""The viewer's server and its offline page, without a browser."""
import base64
import http.client
import json
import random
import re
import signal
import subprocess
import time
import zlib
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from test_lost_ticks import gap  # noqa: F401

TYPES = {"f32": "f4", "f64": "f8", "u8": "u1", "u32": "u4", "i32": "i4", "i64": "i8", "u64": "u8"}


def unpack(data):
    """An answer. A frame has its rids, and A's values by column, in place of their offsets."""
    text, is_frame, _ = data.partition(b"\0")
    answer = json.loads(text)
    if is_frame:
        def array(kind, offset):
            return np.frombuffer(data, kind, answer["count"], (len(text) | 7) + 1 + offset).tolist()

        answer["rids"] = answer["names"] or array("u8", answer["rids"])
        answer["cells"] = {
            column["column"]: cells["strings"] or array(TYPES[cells["type"]], cells["values"])
            for column in answer["columns"] if (cells := column["sides"][0])["type"] != "tag"}
    return answer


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
        return unpack(body)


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


def held(data, name):
    return unpack(zlib.decompress(base64.b64decode(data["answers"][name])))


def held_verdict(page):
    return held(recorded(page), "verdict")["text"]


def test_the_verdict_is_bisects_and_follows_the_tolerances(logctl, serve, pair):
    server = serve(*pair, "--ulp", "energy=4")
    assert server("run")["flags"] == {"ulp": "energy=4"}
    assert not server("verdict")["json"]["diverged"]
    verdict = server("verdict", ulp="")
    assert verdict["text"] == logctl("bisect", *pair, check=False).stdout
    assert verdict["json"] == json.loads(logctl("bisect", *pair, "--json", check=False).stdout)
    assert server("timeline", ulp="")["periods"][0]["from"] == "30"
    assert [server("frame", table="creature", tick=30, ulp=ulp)["differing"]
            for ulp in ("", 4, "x=4")] == [1, 0, 1]
    assert "not \"x\"" in server("verdict", 400, abs="x")["error"]
    assert "nothing" in server("verdict", 404, ignore="nothing")["error"]


def test_moves_count_the_ticks_that_either_run_recorded_in_a_s_numbering(logctl, serve):
    ticks = [3, 4, 10, 1000, 1001, 2**40]
    append(logctl, "a.log", [(tick, 1, tick) for tick in ticks if tick != 10])
    append(logctl, "b.log", [(tick + 7, 1, tick) for tick in ticks if tick != 1001])
    server = serve("a.log", "b.log", "--offset", "7")
    for i, tick in enumerate(ticks):
        for move in -3, -1, 0, 1, 3:
            frame = server("frame", table="t", tick=tick, move=move)
            assert frame["tick"] == str(ticks[max(0, min(i + move, 5))])
    assert [server("frame", table="t", tick=tick)["tick"] for tick in (0, 999)] == ["3", "10"]


def test_a_series_has_gaps_and_values_that_are_not_finite(logctl, serve):
    server = serve(append(logctl, "a.log", [
        (0, 1, 1), (0, 2, 4), (1, 1, "nan"), (1, 2, 4), (2, 2, 5), (3, 1, 2), (3, 2, 6)]))
    [row] = server("series", table="t", rid=1)["keys"]
    assert (row["mean"], row["not_finite"]) == ([[["0", 1]], [["3", 2]]], [[["1", 1]]])
    [whole] = server("series", table="t")["keys"]
    assert whole["mean"] == [[["0", 2.5], ["1", 4], ["2", 5], ["3", 4]]]


def test_thinning_keeps_the_same_rows_and_those_asked_for(logctl, serve):
    server = serve(append(logctl, "a.log", [
        (tick, rid, rid) for tick in (0, 1) for rid in range(tick, 3000)]))
    first, second = (server("frame", table="t", tick=tick, most=400, rid=[77, 2999])
                     for tick in (0, 1))
    assert first["total"] == 3000 and 300 < first["count"] < 450
    assert {77, 2999} <= set(first["rids"]) - {0, 1} == set(second["rids"]) - {1}
    assert first["cells"]["x"] == first["rids"]


@pytest.mark.parametrize("kind", ["f32", "f64", "i8", "i16", "i32", "i64", "u8", "u64"])
def test_thinning_keeps_each_runs_least_greatest_and_nan(logctl, serve, kind):
    odd = {1234: 0 if kind[0] == "u" else -100, 2345: 100, 777: "nan" if kind[0] == "f" else 5}
    for name, values in ("a.log", {}), ("b.log", odd):
        append(logctl, name, [(0, rid, values.get(rid, 5)) for rid in range(3000)],
               f"tick,rid,x:{kind}")
    for runs in ["b.log"], ["a.log", "b.log", "--rids", "1"]:
        frame = serve(*runs)("frame", table="t", most=64, key="none")
        assert frame["count"] < 100
        assert set(frame["rids"]) & set(odd) == {rid for rid in odd if odd[rid] != 5}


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
    assert server("run")["cells"]["to"] == "2"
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
    assert "cut.log is damaged" in server("run")["runs"][0]["notes"][0]


@pytest.mark.parametrize("name", ["damaged.log", "saved.log", "headless.log"])
def test_lost_ticks_are_named_and_passed_over(gap, serve, tmp_path, name):  # noqa: F811
    first, last = gap
    data = (tmp_path / "damaged.log").read_bytes()
    (tmp_path / "headless.log").write_bytes(data[:100] + bytes(7900) + data[8000:])
    server = serve("run.log", name)
    server.request(f"{server.address.path}frame?table=food&tick={last}")
    assert server("run")["runs"][1]["lost"] == [{"from": str(first), "to": str(last)}]
    assert "damage" in server("frame", 400, table="food", tick=last)["error"]
    assert server("frame", table="food", tick=first - 1, move=1)["tick"] == str(last + 1)
    assert all(period["unread"] for period in server("timeline")["periods"])
    if name != "damaged.log":  # Its hashes are sound.
        assert f"which {name} lost" in server("verdict", 400)["error"]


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
    assert "no table" in server("frame", 404, table="u")["error"]
    assert "no such side" in server("series", 400, table="t", side=1)["error"]
    taken = logctl("view", "a.log", "--port", server.address.port, check=False)
    assert taken.returncode == 2 and "--port" in taken.stderr


def test_the_offline_page_holds_the_servers_answers(logctl, serve, pair):
    page = logctl("view", *pair, "-o", "-", "--from", 28, "--to", 33).stdout
    data, server = recorded(page), serve(*pair, "--from", "28", "--to", "33")
    assert data["ticks"] == [str(tick) for tick in range(28, 34)]
    assert "28 to 33 of 0 to 59" in data["contents"]
    for topic in "run", "verdict", "timeline":
        assert held(data, topic) == server(topic)
    assert held(data, "series/1/food") == server("series", side=1, table="food")
    for tick, phase in (30, 2), (33, 5), (28, ""):
        assert held(data, f"frame/{tick}/{phase}/creature") == server(
            "frame", tick=tick, table="creature", top=100, **{"phase": phase} if phase else {})


def test_the_offline_page_keeps_to_its_size_and_to_the_row_that_differs(logctl, tmp_path):
    rng = random.Random(2)
    rows = [(tick, rid, rng.random()) for tick in range(20) for rid in range(19000)]
    append(logctl, "a.log", rows)
    rows[10 * 19000 + 1234] = (10, 1234, .5)
    done = logctl("view", "a.log", append(logctl, "b.log", rows), "-o", "p.html", "--max-mb", 1)
    page = (tmp_path / "p.html").read_text()
    data = recorded(page)
    assert len(page.encode()) <= 10**6 and {"9", "10", "11"} < set(data["ticks"])
    assert "thinned" in data["contents"] and data["contents"] in done.stderr
    frame = held(data, "frame/10//t")
    assert 1234 in frame["rids"] and frame["count"] < frame["total"] == 19000


def test_the_offline_page_gives_up_phases_before_ticks(logctl, pair):
    data = recorded(logctl("view", *pair, "-o", "-", "--max-mb", 2).stdout)
    assert len(data["ticks"]) == 60 and "phases only near tick 30" in data["contents"]
    assert "frame/30/1/creature" in data["answers"] and "frame/59/1/creature" not in data["answers"]


@pytest.mark.parametrize("runs", [["a.log"], ["a.log", "b.log"]])
@pytest.mark.parametrize("choice", [["--keys", "x"], ["--ignore", "wage,pupil.*"]])
def test_the_offline_page_holds_only_the_chosen_keys_and_names_its_metadata(logctl, tmp_path, runs,
                                                                            choice):
    (tmp_path / "pupil.csv").write_text("tick,rid,grade\n0,Ada,5\n")
    for name, slip in ("a.log", 0), ("b.log", 1):
        (tmp_path / "t.csv").write_text("tick,rid,x,wage\n" + "".join(
            f"{tick},1,{tick + slip * (tick > 2)},{987650 + tick}\n" for tick in range(5)))
        logctl("append", name, "t=t.csv", "pupil=pupil.csv", "--meta", f"seed=1,of_{name}=2")

    def everything(*options):
        data = recorded(logctl("view", *runs, *options, "-o", "-").stdout)
        assert data["contents"].endswith(", ".join(["seed"] + [f"of_{run}" for run in runs]) + ".")
        answers = {name: held(data, name) for name in data["answers"]}
        if "verdict" in answers:
            assert "Last changes" in answers["verdict"]["text"]
        del answers["run"]["flags"]
        return json.dumps(answers)

    for secret in "wage", "98765", "pupil", "Ada":
        assert secret in everything() and secret not in everything(*choice)


def test_a_logs_text_cannot_end_the_pages_data(logctl):
    text = "</script><!--<b>"
    logctl("append", "a.log", "--table", text, "--meta", f"{text}=1",
           input=f"tick,rid,{text}:str\n0,{text},{text}\n")
    page = logctl("view", "a.log", "-o", "-").stdout
    frame = held(recorded(page), f"frame/0//{text}")
    assert text not in page and (frame["rids"], frame["cells"]) == ([text], {text: [text]})


@pytest.mark.parametrize("arguments, message", [
    (["missing.log"], "missing.log"),
    (["a.log", "--abs", "1"], "second log"),
    (["a.log", "a.log", "--ignore", "nothing"], "nothing"),
    (["a.log", "--keys", "nothing"], "nothing"),
    (["a.log", "--port", "70000"], "65535"),
    (["a.log", "-o", "a.log"], "is a log"),
    (["a.log", "-o", "-", "--from", "5", "--to", "4"], "after --to"),
])
def test_mistakes_are_told_in_the_terminal(logctl, arguments, message):
    append(logctl, "a.log", [(0, 1, 1)])
    done = logctl("view", *arguments, check=False)
    assert done.returncode == 2 and message in done.stderr
