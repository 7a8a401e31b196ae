"""append to a log that has ticks: --rewind, --resume, --overwrite, and what a failure leaves."""
import gzip
import json
import random
import resource
from pathlib import Path

import pytest

INPUTS = Path(__file__).resolve().parents[1] / "inputs"
HEADER = "tick,id,x\n"


def frames(ticks, seed=1):
    return "".join(f"{tick},1,{tick * seed}\n{tick},2,{seed}\n" for tick in ticks)


@pytest.fixture(params=["file", "pipe"])
def append(request, logctl, tmp_path):
    def run(text, *options, check=True):
        (tmp_path / "in").write_text(text)
        name = "in" if request.param == "file" else "-"
        done = logctl("append", "run.log", name, *options, input=text, check=check)
        assert check or done.returncode == 2
        assert not list(tmp_path.glob("run.log?*"))
        return done.stderr
    return run


def info(logctl):
    return json.loads(logctl("info", "run.log", "--json").stdout)


def hashes(logctl, log="run.log"):
    return logctl("hash", log).stdout


def rows(logctl, table, log="run.log"):
    return logctl("materialize", log, "--table", table).stdout.split()[1:]


# ---- Rewinding ----------------------------------------------------------------------------------

def test_a_rewind_counts_what_it_drops_and_what_the_log_keeps(append):
    append(HEADER + frames(range(10)))
    said = append(HEADER + frames(range(6, 9), 2) + frames([8, 9], 3), "--rewind")
    assert "rewound 2 times, which dropped 5 ticks and 10 rows" in said
    assert "appended 4 ticks, up to tick 9" in said


def test_a_rewind_keeps_the_history_of_other_tables(append, logctl, ecosim):
    ecosim("--creatures", 30, "--ticks", 40, "--log", "run.log")
    logctl("slice", "run.log", "-o", "old.log")
    old, others = info(logctl), "food.*"
    assert "keep their history" in append("tick,id,x\n20,1,5\n22,1,6\n", "--table", "food",
                                          "--rewind")
    assert (logctl("hash", "run.log", "--ignore", others).stdout ==
            logctl("hash", "old.log", "--ignore", others).stdout)
    logctl("bisect", "run.log", "old.log", "--to", 19)
    assert logctl("materialize", "run.log", "--at", 39, "--keys", "food.x").stdout.split()[1:] == [
        "39,1,6"]
    assert info(logctl)["metadata"] == old["metadata"]
    logctl("verify", "run.log")


def test_a_table_is_added_to_old_ticks_by_following_the_advice(append, logctl):
    append(HEADER + frames(range(4)))
    old, food = rows(logctl, "entity"), ["tick,n\n1,5\n3,6\n", "--table", "food"]
    assert append(*food, check=False).split("--")[1].startswith("rewind")
    append(*food, "--rewind")
    assert rows(logctl, "entity") == old and rows(logctl, "food") == "0 1,0,5 2,0,5 3,0,6".split()


def random_tick(rng, tables):
    lines = []
    for table in rng.sample(tables, rng.randint(1, len(tables))):
        rid = rng.randrange(3)
        lines.append(rng.choice([(rid, f"{table}.v:i32", rng.randrange(99))] * 3 +
                                [(rid, f"{table}.s:str", "x"), (rid, f"{table}.*", "")]))
    return [line for line in lines if line[1] != "event.*"] or [(0, "event.v:i32", 1)]


def triples(ticks):
    """Each of `ticks` is a tick and its lines. The table "named" has string rids."""
    text, has_events = ["tick,rid,key,val\n"], False
    for tick, lines in ticks:
        for rid, key, value in lines:
            table = key.split(".")[0]
            if table == "event" and not has_events:
                has_events = True
                text.append(f"{tick},,event.*:event,\n")
            text.append(f"{tick},{'r' * (table == 'named')}{rid},{key},{value}\n")
    return "".join(text)


@pytest.mark.parametrize("seed", range(16))
def test_a_rewind_replaces_just_the_tables_of_its_input(append, logctl, seed):
    rng = random.Random(seed)
    tables = ["a", "b", "named", "event"]
    old = {tick: random_tick(rng, tables) for tick in rng.sample(range(1, 30), 20)}
    old[0] = [(9, f"{table}.v:i32", 0) for table in tables]
    append(triples(sorted(old.items())))
    own, given, tick = rng.sample(tables, rng.randint(1, 3)), [], rng.randrange(1, 33)
    for _ in range(12):
        given.append((tick, random_tick(rng, own)))
        tick = tick + rng.randint(1, 2) if rng.random() < 0.8 or tick == 0 else rng.randrange(tick)
    append(triples(given), "--rewind")

    own = {key.split(".")[0] for _, lines in given for _, key, _ in lines}
    lowest, new = min(tick for tick, _ in given), {}
    for tick, lines in given:
        new = {**{t: kept for t, kept in new.items() if t < tick}, tick: lines}
    for tick, lines in old.items():
        new[tick] = new.get(tick, []) + [
            line for line in lines if tick < lowest or line[1].split(".")[0] not in own]
    logctl("append", "model.log", input=triples(sorted(new.items())))
    # The model has more ticks, but none with a line of its own.
    found, expected = (logctl("materialize", log, "--format", "triples").stdout.split()
                       for log in ("run.log", "model.log"))
    assert expected and sorted(line for line in found if "," in line) == sorted(
        line for line in expected if "," in line)
    logctl("verify", "run.log")


def test_a_table_that_a_pipe_names_late_is_replaced_from_the_start(logctl):
    logctl("append", "run.log", input=triples((t, [(1, "a.v", t), (1, "b.v", t), (1, "c.v", t)])
                                              for t in range(6)))
    padding = [(rid, "a.v", 0) for rid in range(100000)]
    logctl("append", "run.log", "--rewind",
           input=triples([(2, padding), (3, padding), (4, [(1, "b.v", 9)])]))
    assert [row[-1] for row in rows(logctl, "b")] == list("011199")
    assert [row[-1] for row in rows(logctl, "c")] == list("012345")


def test_a_pipe_that_fails_while_rewinding_loses_no_tick_of_another_table(logctl):
    logctl("append", "run.log", input=triples((t, [(1, "entity.x", t), (1, "b.v", t)])
                                              for t in range(6)))
    done = logctl("append", "run.log", "--rewind", input=HEADER + "2,1,7\n3,1\n", check=False)
    assert done.returncode == 2
    assert [row[-1] for row in rows(logctl, "entity")] == list("017777")
    assert [row[-1] for row in rows(logctl, "b")] == list("012345")


def test_a_rewind_keeps_kept_hashes_and_cannot_pass_them(append, logctl):
    append(triples((t, [(1, "entity.x", t), (1, "b.v", t)]) for t in range(9)))
    logctl("prune", "run.log", "--before", 4, "--keep-hashes")
    before = hashes(logctl)
    assert "pruned" in append(HEADER + frames([3]), "--rewind", check=False)
    append(HEADER + frames([6]), "--rewind")
    assert hashes(logctl).split()[:6] == before.split()[:6] and info(logctl)["last_tick"] == 8


@pytest.mark.parametrize("header,row,marked", [("tick,x", "", False), ("tick,id,x", "1,", True)])
def test_only_a_run_that_may_be_cut_may_end_in_mispredictions(append, logctl, header, row, marked):
    append(header + "\n" + "".join(f"{t},{row}1\n" for t in (0, 1, 2, 1, 2, 3)), "--rewind")
    other = header + "\n" + "".join(f"{t},{row}{1 + (t > 1)}\n" for t in range(4))
    append(other, "--resume", check=marked)


# ---- Resuming -----------------------------------------------------------------------------------

@pytest.mark.parametrize("options", [[], ["--rewind"]])
def test_another_run_is_not_resumed(append, logctl, options):
    append(HEADER + frames(range(5)), "--meta", "seed=1")
    before = hashes(logctl)
    said = append(HEADER + frames(range(2)) + frames(range(2, 200), 2), "--resume", *options,
                  "--meta", "seed=2", check=False)
    assert "at tick 2" in said and "another run" in said and "left as it was" in said
    assert hashes(logctl) == before and info(logctl)["metadata"] == {"seed": "1"}


def test_the_second_half_of_a_tick_does_not_replace_the_first(append, logctl):
    append(HEADER + "0,1,1\n1,1,2\n")
    assert "both parts" in append(HEADER + "1,2,3\n1,3,4\n2,1,5\n", "--resume", check=False)
    assert rows(logctl, "entity") == ["0,1,1", "1,1,2"]


@pytest.mark.parametrize("stop", range(1, 10))
def test_a_run_with_rollbacks_is_resumed(append, logctl, stop):
    ticks = [frames([int(t)], int(seed)) for t, seed in zip("0123423345", "1199918111")]
    logctl("append", "whole.log", "--rewind", input=HEADER + "".join(ticks))
    append(HEADER + "".join(ticks[:stop]), "--rewind")
    append(HEADER + "".join(ticks), "--rewind", "--resume")
    assert hashes(logctl) == hashes(logctl, "whole.log")


# ---- Overwriting and refusals -------------------------------------------------------------------

def test_overwrite_starts_afresh_but_not_with_nothing(append, logctl):
    append("time,y\n1,1\n", "--dt", 0.5, "--tick-offset", 3)
    assert "no ticks" in append(HEADER, "--overwrite", check=False)
    assert rows(logctl, "entity") == ["5,0,1"]
    append("time,x:i8\n1,2\n", "--overwrite")
    assert rows(logctl, "entity") == ["1,0,2"] and info(logctl)["metadata"] == {}


@pytest.mark.parametrize("options", ["", "--rewind", "--resume", "--overwrite", "--keep-ticks 2"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_is_refused_whole_unless_it_is_only_cut(logctl, tmp_path, options, pack):
    logctl("append", "run.log", input=HEADER + frames(range(5)))
    before = hashes(logctl)
    text = HEADER + frames(range(5 if options in ("", "--keep-ticks 2") else 2, 3000))
    for end, last in ("3000,1\n3001,1,1\n", 4), ("3000,1,2.5e-", 2999):
        assert hashes(logctl) == before
        (tmp_path / "in").write_bytes(pack((text + end).encode()))
        done = logctl("append", "run.log", "in", *options.split(), check=False)
        assert done.returncode == 2 and done.stderr.count("logctl: in:") == 2, done.stderr
        assert info(logctl)["last_tick"] == last


def test_a_damaged_stream_file_adds_nothing(logctl, ecosim, tmp_path):
    ecosim("--creatures", 300, "--ticks", 400, "--log", "whole.log")
    parts = [logctl("dump", "whole.log", "--from", start, "--to", start + 99, text=False).stdout
             for start in (100, 200)]
    (tmp_path / "in").write_bytes(parts[0] + parts[1][:-999] + bytes(9) + parts[1][-990:])
    logctl("slice", "whole.log", "--to", 99, "-o", "run.log")
    for log in ("new.log", "run.log"):
        assert "logctl salvage" in logctl("append", log, "in", check=False).stderr
    assert info(logctl)["last_tick"] == 99 and not (tmp_path / "new.log").exists()
    (tmp_path / "in").write_bytes(parts[0] + parts[1][:999])
    assert logctl("append", "run.log", "in", check=False).returncode == 2
    assert info(logctl)["last_tick"] == 199


@pytest.mark.parametrize("limit,size,words", [
    (resource.RLIMIT_AS, 50 << 20, "bounds the log's size"),
    (resource.RLIMIT_FSIZE, 24 << 20, "too large")])  # more than may wait for one transaction
def test_a_lack_of_memory_or_disk_keeps_the_finished_ticks(logctl, tmp_path, limit, size, words):
    with open(logctl.path, "rb") as program:
        if limit == resource.RLIMIT_AS and b"__asan_init" in program.read():
            pytest.skip("the sanitizer reserves terabytes of addresses")
    rng = random.Random(1)
    (tmp_path / "in").write_text("tick,s\n" + "".join(
        f"{tick},x{rng.randbytes(10000).hex()}\n" for tick in range(4500)))
    done = logctl("append", "run.log", "in", check=False,
                  preexec_fn=lambda: resource.setrlimit(limit, (size, size)))
    assert done.returncode == 2 and words in done.stderr and info(logctl)["ticks"] > 100
    logctl("append", "run.log", "in", "--resume")
    assert info(logctl)["ticks"] == 4500


@pytest.mark.parametrize("name", sorted(path.name for path in INPUTS.glob("*.*")))
def test_a_file_that_is_checked_first_gives_the_same_log(logctl, name):
    logctl("append", "run.log", input="tick,unrelated\n")
    fresh, again = (logctl("append", log, INPUTS / name, "--rewind", check=False)
                    for log in ("new.log", "run.log"))
    assert fresh.returncode == again.returncode and hashes(logctl) == logctl(
        "hash", "new.log", check=False).stdout
    assert sorted(line for line in fresh.stderr.splitlines() if "new.log" not in line) == sorted(
        line for line in again.stderr.splitlines() if "run.log" not in line)


def test_unsorted_files_continue_a_log(logctl, tmp_path):
    def write(ticks, rng):
        for name in "ab":
            lines = frames(ticks, ord(name)).splitlines(keepends=True)
            (tmp_path / name).write_text(HEADER + "".join(rng(lines)))

    write(range(20), list)
    logctl("append", "whole.log", "a=a", "b=b")
    write(range(5), list)
    logctl("append", "run.log", "a=a", "b=b")
    write(range(5, 20), lambda lines: random.Random(1).sample(lines, len(lines)))
    assert logctl("append", "run.log", "a=a", "b=b").stderr.count("sorting") == 2
    assert hashes(logctl) == hashes(logctl, "whole.log")


# ---- Another run's labels -----------------------------------------------------------------------

def test_an_input_without_ticks_changes_nothing(append, logctl):
    append(HEADER + frames(range(10)), "--meta", "seed=1")
    before = info(logctl)
    assert "left as it was" in append(HEADER, "--meta", "seed=2", "--keep-ticks", 2)
    assert "seed is 1 and not 2" in append(HEADER, "--meta", "seed=2", "--resume", check=False)
    assert info(logctl) == before


def test_a_stream_of_another_run_neither_continues_nor_relabels_a_log(logctl, ecosim):
    for name, seed, ticks in ("run", 1, 20), ("longer", 1, 40), ("other", 2, 40):
        ecosim("--creatures", 30, "--ticks", ticks, "--seed", seed, "--log", f"{name}.log")
    logctl("prune", "run.log", "--before", 15)
    before = info(logctl)
    for window, options in (("--from", 20), ()), (("--to", 10), ("--resume",)):
        logctl("dump", "other.log", *window, "-o", "part.stream")
        done = logctl("append", "run.log", "part.stream", *options, check=False)
        assert done.returncode == 2 and "seed is 1 and not 2" in done.stderr
        assert "include tick 19" in done.stderr and info(logctl) == before
    logctl("dump", "longer.log", "--from", 19, "--to", 29, "-o", "part.stream")
    logctl("append", "run.log", "part.stream", "--resume")
    logctl("bisect", "run.log", "longer.log", "--from", 15, "--to", 29)
    logctl("dump", "other.log", "--from", 30, "-o", "part.stream")
    logctl("append", "run.log", "part.stream", "--meta", "seed=2")
    assert info(logctl)["last_tick"] == 39


def test_adding_a_table_drops_no_tick_and_no_mark(append, logctl):
    append(HEADER + frames(range(10)))
    assert "dropped" not in append(HEADER + frames(range(5)), "--table", "food", "--rewind")
    assert [cut["tick"] for cut in info(logctl)["may_be_cut"]] == [4, 9]
