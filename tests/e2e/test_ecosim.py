"""ecosim as a user runs it, with logctl reading what it wrote."""
import csv
import json
import random
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

SMALL = ("--creatures", "300", "--ticks", "200")
WIDE = ("--creatures", "3000", "--ticks", "200")  # enough to be partitioned


def test_piped_and_in_process_logs_have_the_same_hashes(ecosim, logctl, tmp_path):
    ecosim(*SMALL, "--log", "direct.log")
    with subprocess.Popen([ecosim.path, *SMALL, "--log", "-"], stdout=subprocess.PIPE) as sim:
        subprocess.run([logctl.path, "append", tmp_path / "piped.log"], stdin=sim.stdout,
                       check=True)
    assert sim.returncode == 0
    hashes = logctl("hash", "direct.log").stdout
    assert hashes.splitlines()[-1].startswith("199,")
    assert logctl("hash", "piped.log").stdout == hashes


def test_another_seed_gives_another_run(ecosim, logctl):
    ecosim(*SMALL, "--seed", 1, "--log", "a.log")
    ecosim(*SMALL, "--seed", 2, "--log", "b.log")
    assert logctl("bisect", "a.log", "b.log", check=False).returncode == 1


def test_threads_do_not_change_the_run(ecosim, logctl):
    for threads in 1, 2, 8:
        ecosim(*WIDE, "--threads", threads, "--log", f"{threads}.log")
    assert len({logctl("hash", f"{threads}.log").stdout for threads in (1, 2, 8)}) == 1


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_compilers_do_not_change_the_run(ecosim, logctl, tmp_path, compiler, level):
    root = Path(__file__).resolve().parents[2]
    build = Path(ecosim.path).parents[1]
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    if b"__asan_init" in Path(ecosim.path).read_bytes():
        pytest.skip("a sanitized library links only with its own compiler's runtime")
    sources = [*set(root.glob("sim/*.c")) - {root / "sim/no_settings.c"}, root / "cli/os/posix.c"]
    subprocess.run([compiler, level, "-std=c17", "-D_GNU_SOURCE", "-ffp-contract=off", "-pthread",
                    f"-I{root}/include", f"-I{root}/cli/os", *sources, f"-L{build}", "-llogctl",
                    "-linih", "-lm", f"-Wl,-rpath,{build}", "-o", tmp_path / "other"], check=True)
    subprocess.run([tmp_path / "other", *WIDE, "--threads", "2", "--log", tmp_path / "other.log"],
                   check=True)
    ecosim(*WIDE, "--log", "run.log")
    assert logctl("hash", "other.log").stdout == logctl("hash", "run.log").stdout


def test_a_run_resumes_from_any_tick_with_the_settings_in_its_log(ecosim, logctl):
    ecosim(*SMALL, "--seed", 5, "--log", "whole.log")
    ecosim("--creatures", 300, "--seed", 5, "--ticks", 1, "--resume", "--log", "parts.log")
    for ticks in 2, 50, 51, 77, 130, 200, 200:
        ecosim("--resume", "--ticks", ticks, "--log", "parts.log")
    assert logctl("hash", "parts.log").stdout == logctl("hash", "whole.log").stdout
    refused = ecosim("--resume", "--seed", 6, "--log", "parts.log", check=False)
    assert refused.returncode == 2 and "another --seed" in refused.stderr


def test_a_killed_run_resumes_to_the_same_hashes(ecosim, logctl, tmp_path):
    def stored():
        return len(logctl("hash", "killed.log", check=False).stdout.splitlines())

    moments = random.Random(1)
    settings = ["--creatures", "3000", "--threads", "2"]
    for kill in range(5):
        before = stored()
        with subprocess.Popen([ecosim.path, *settings, "--ticks", "100000000", "--resume", "--log",
                               tmp_path / "killed.log"]) as sim:
            try:
                # The first kill comes before anything is stored.
                while kill > 0 and stored() <= max(before, 1):
                    assert sim.poll() is None
                    time.sleep(0.005)
                time.sleep(moments.uniform(0, 0.02))
            finally:
                sim.kill()
    ticks = stored() + 100
    assert "resuming" in ecosim("--resume", "--ticks", ticks, "--log", "killed.log").stderr
    ecosim(*settings, "--ticks", ticks, "--log", "whole.log")
    assert logctl("hash", "killed.log").stdout == logctl("hash", "whole.log").stdout


def test_a_planned_run_is_re_executed_from_its_inputs(ecosim, logctl):
    settings = ("--creatures", 3000, "--ticks", 1500, "--seed", 3)
    ecosim(*settings, "--planner", "--log", "live.log")
    ecosim(*settings, "--log", "unplanned.log")
    ecosim("--replay-inputs", "live.log", "--threads", 2, "--log", "again.log")
    assert logctl("hash", "again.log").stdout == logctl("hash", "live.log").stdout
    assert logctl("bisect", "live.log", "unplanned.log", check=False).returncode == 1


@pytest.mark.parametrize("fault, key", [
    ("ulp", "creature.energy"),
    ("blip", "population.creatures"),
    ("order", "eaten."),
    ("race", "creature.slot"),
])
def test_bisect_finds_a_planted_fault(ecosim, logctl, fault, key):
    ecosim(*WIDE, "--log", "good.log")
    said = ecosim(*WIDE, "--fault", f"{fault}@123", "--log", "bad.log").stderr
    report = json.loads(logctl("bisect", "good.log", "bad.log", "--json", check=False).stdout)
    first = report["differences"][0]
    assert f"planted {fault} at tick {report['tick']}:" in said
    assert report["tick"] == 123 and first["key"].startswith(key)
    if fault in ("ulp", "blip"):
        assert (report["count"], first["rid"]) == (1, re.search(r"rid (\d+)", said)[1])
    if fault == "ulp":
        assert first["ulp"] == 1
    if fault == "blip":
        assert logctl("bisect", "good.log", "bad.log", "--from", 124).returncode == 0


def test_the_hungry_tag_is_a_join(ecosim, logctl):
    def energies(option):
        text = logctl("materialize", "run.log", "--at", 199, option, "creature.hungry").stdout
        return [float(row["energy"]) for row in csv.DictReader(text.splitlines())]

    ecosim(*SMALL, "--log", "run.log")
    assert max(energies("--with")) < 10 <= min(energies("--without"))


def test_a_blueprint_changes_the_world_and_its_mistakes_are_explained(ecosim, tmp_path):
    default = ecosim("--print-blueprint").stdout
    (tmp_path / "b.ini").write_text(default[:default.index("[spawner")])
    assert ": 0 creatures" in ecosim("--blueprint", "b.ini").stderr
    for old, new, words in [("speed = 6", "speed = fast", "[kind runner] speed"),
                            ("speed = 6", "sped = 6", "sped"),
                            ("speed = 6", "", 'lacks "speed"'),
                            ("speed = 6", "speed", "b.ini:9")]:
        (tmp_path / "b.ini").write_text(default.replace(old, new))
        done = ecosim("--blueprint", "b.ini", check=False)
        assert done.returncode == 2 and words in done.stderr


def test_the_schedule_and_the_timing_are_printed(ecosim):
    level = {line.split()[2]: int(line.split()[1]) for line in ecosim("--dag").stdout.splitlines()}
    assert level["motion"] < level["next_event"] < level["apply_eat"] == level["apply_reproduce"]
    timing = json.loads(ecosim(*SMALL, "--timing").stdout)
    assert 0 < timing["median_ns"] <= timing["p99_ns"] <= timing["worst_ns"]
    assert 150 < timing["creatures"] < 450


def test_births_and_deaths_account_for_the_population(ecosim, logctl):
    def rids(table, column, *window):
        text = logctl("materialize", "run.log", "--table", table, *window).stdout
        return [row[column] for row in csv.DictReader(text.splitlines()) if row.get(column)]

    ecosim(*SMALL, "--log", "run.log")
    ever = rids("creature", "rid", "--at", 0) + rids("born", "creature")
    dead = rids("dead", "creature") + rids("born", "parent")
    assert dead and len(set(ever)) == len(ever) > 300
    assert set(rids("creature", "rid", "--at", 199)) == set(ever) - set(dead)


def test_a_log_that_holds_a_run_is_left_alone(ecosim, logctl):
    ecosim(*SMALL, "--log", "run.log")
    before = logctl("hash", "run.log").stdout
    again = ecosim("--seed", 2, "--log", "run.log", check=False)
    assert again.returncode == 2 and "already holds a run" in again.stderr
    assert logctl("hash", "run.log").stdout == before


@pytest.mark.parametrize("args, words", [
    (["--ticks", "-1"], "--ticks"),
    (["--creatures", "0"], "--creatures"),
    (["--seed", "1x"], "1x"),
    (["--fault", "typo@3"], "ulp@TICK"),
    (["--fault", "ulp@10", "--ticks", "10"], "0 to 9"),
    (["run.log"], "--log"),
    (["--log", "no/such/folder/run.log"], "no/such/folder"),
])
def test_mistakes_are_explained(ecosim, args, words):
    done = ecosim(*args, check=False)
    assert done.returncode == 2 and words in done.stderr
