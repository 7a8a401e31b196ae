"""ecosim as a user runs it, with logctl reading what it wrote."""
import csv
import json
import subprocess

import pytest

SMALL = ("--creatures", "300", "--ticks", "200")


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


def test_bisect_finds_a_planted_ulp(ecosim, logctl):
    ecosim(*SMALL, "--log", "good.log")
    ecosim(*SMALL, "--fault", "ulp@123", "--log", "bad.log")
    report = json.loads(logctl("bisect", "good.log", "bad.log", "--json", check=False).stdout)
    assert (report["tick"], report["count"]) == (123, 1)
    assert report["differences"][0]["key"] == "creature.energy"
    assert report["differences"][0]["ulp"] == 1


def test_births_and_deaths_account_for_the_population(ecosim, logctl):
    def rids(table, column, *window):
        text = logctl("materialize", "run.log", "--table", table, *window).stdout
        return [row[column] for row in csv.DictReader(text.splitlines()) if row.get(column)]

    ecosim(*SMALL, "--log", "run.log")
    ever = rids("creature", "rid", "--at", 0) + rids("born", "creature")
    dead = rids("dead", "creature")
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
