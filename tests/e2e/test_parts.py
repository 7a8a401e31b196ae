"""Folders of parts: MPI programs on 1, 2 and 3 ranks, and folders that are not one whole run."""
import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from test_docs import ROOT, console_examples
from zoo import BUILT, HAS, SOURCES

STENCIL = BUILT / "stencil"
MPIRUN = ["mpirun", "--oversubscribe", *["--allow-run-as-root"] * (os.geteuid() == 0)]
needs_mpi = pytest.mark.skipif(not STENCIL.exists(), reason="needs libopenmpi-dev")


def verdict(logctl, *arguments):
    done = logctl("bisect", "--json", *arguments, check=False)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def refusal(logctl, *arguments):
    done = logctl(*arguments, check=False)
    assert done.returncode == 2, done.stdout
    return done.stderr


@pytest.fixture(scope="module")
def plates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plates")
    for name, ranks, *rest in [("one", 1, "fixed"), ("two", 2, "fixed"), ("three", 3, "fixed"),
                               ("stale", 3, "bug"), ("halo", 2, "fixed", "1")]:
        subprocess.run([*MPIRUN, "-n", str(ranks), STENCIL, folder / name, *rest], check=True)
    return folder


@needs_mpi
def test_a_stencil_is_the_same_on_any_number_of_ranks(logctl, plates):
    runs = [plates / "one/0.log", plates / "one", plates / "two", plates / "three"]
    for run in runs[:-1]:
        assert not verdict(logctl, run, runs[-1])["diverged"]
        assert logctl("diff", runs[-1], run).returncode == 0
    assert not verdict(logctl, *runs)["diverged"]
    assert not verdict(logctl, *runs, "--abs", 1e-9)["diverged"]
    assert logctl("hash", runs[2]).stdout == logctl("hash", runs[3]).stdout
    for command, *rest in [("materialize", "--table", "plate"), ("find", "spark.x == 23"),
                           ("history", "--table", "spark", "--rid", 3, "--phases"),
                           ("changes", 3, 9, "--table", "spark")]:
        single = logctl(command, runs[0], *rest).stdout
        assert single and logctl(command, runs[3], *rest).stdout == single


@needs_mpi
def test_a_stale_halo_is_found_with_its_rank(logctl, plates):
    found = verdict(logctl, plates / "two", plates / "stale")
    assert (found["tick"], found["phase"]["name"], found["order"]) == (30, "diffuse", None)
    assert (found["a"]["part"], found["b"]["part"]) == ("1.log", "2.log")
    assert {cell["coordinates"][1] for cell in found["phase"]["differences"]} == {16}
    logctl("slice", plates / "two", "--trail", "-o", "trail.log")
    found = verdict(logctl, "trail.log", plates / "stale")
    assert (found["tick"], found["phase"]["name"]) == (30, "diffuse")


@needs_mpi
def test_a_recorded_halo_is_refused_even_against_itself(logctl, plates):
    for other in "halo", "two":
        assert "rid 12 [0,12] of plate is in two parts, 0.log and 1.log" in refusal(
            logctl, "bisect", plates / "halo", plates / other)


@needs_mpi
def test_check_varies_the_ranks(logctl, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    for mode in "fixed", "bug":
        done = logctl("check", "--json", "--skip", "heap,hash-seed,cpu,cores,addresses", "--vary",
                      "ranks=1,2", "--", *MPIRUN, "-n", "{ranks}", STENCIL, "{}", mode, check=False)
        causes = json.loads(done.stdout)["causes"]
        assert [(cause["name"], cause["verdict"]["tick"], cause["verdict"]["b"]["part"])
                for cause in causes] == [("ranks", 30, "1.log")] * (mode == "bug")


@needs_mpi
def test_the_page_prints_what_it_shows(logctl, plates, tmp_path):
    for name in "two", "three", "stale":
        (tmp_path / name).symlink_to(plates / name)
    examples = list(console_examples(ROOT / "docs/physics.md", "MPI"))
    assert examples
    for command, shown in examples:
        printed = logctl(*command.split()[1:], check=False).stdout
        assert printed.startswith(shown.removesuffix("...\n"))


@pytest.mark.skipif(not HAS["lammps"](), reason="needs LAMMPS")
def test_the_dumps_of_lammps_processors_are_parts(logctl, tmp_path):
    # Otherwise the atoms' ids would follow the processors.
    script = (SOURCES / "melt.lmp").read_text().replace("fix 1", "reset_atom_ids sort yes\nfix 1")
    for name, ranks, out, mode in [("whole", 1, "dump", "fixed"), ("one", 1, "dump.%", "fixed"),
                                   ("two", 2, "dump.%", "fixed"), ("three", 3, "dump.%", "fixed"),
                                   ("stale", 3, "dump.%", "bug")]:
        (folder := tmp_path / f"{name}.out").mkdir()
        subprocess.run([*MPIRUN, "-n", str(ranks), "lmp", "-log", "none", "-screen", "none", "-var",
                        "out", folder / out, "-var", "mode", mode],
                       input=script.encode(), check=True)
        logctl("append", name + "/" * ("%" in out), *sorted(folder.iterdir()))
    assert len(json.loads(logctl("info", "three", "--json").stdout)["parts"]) == 3
    assert not verdict(logctl, "whole", "one")["diverged"]
    for run in "whole", "two":
        assert verdict(logctl, run, "three")["diverged"]
        assert not verdict(logctl, run, "three", "--abs", 1e-9)["diverged"]
    found = verdict(logctl, "two", "stale", "--abs", 1e-9)
    assert found["tick"] > 40
    held = logctl("materialize", Path("stale", found["b"]["part"]), "--table", "atom", "--at",
                  found["tick"]).stdout
    assert f"\n{found['tick']},{found['largest']['rid']}," in held


def part(logctl, name, rid, ticks=range(10), *options, column="x"):
    (logctl.directory / name).parent.mkdir(exist_ok=True)
    logctl("append", name, *options,
           input=f"tick,id,{column}\n" + "".join(f"{tick},{rid},{tick}.5\n" for tick in ticks))


@pytest.fixture
def run(logctl, tmp_path):
    for rank in range(3):
        part(logctl, f"run/{rank}.log", rank)
    (tmp_path / "run/output.txt").write_text("done\n")
    shutil.copytree(tmp_path / "run", tmp_path / "same")
    return tmp_path / "run"


@pytest.mark.parametrize("gone", ["0.log", "1.log"])
def test_a_missing_part_is_named(logctl, run, gone):
    (run / gone).unlink()
    assert f"the part {gone} is missing" in refusal(logctl, "bisect", "run", "run")
    assert f"the part {gone} is missing" in logctl("verify", "run", check=False).stdout


def test_check_takes_a_lone_log_whatever_its_number(logctl, run, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    logctl("check", "--", "cp", run / "2.log", "{}/")


def test_a_stated_count_shows_a_missing_last_part_and_a_stale_one(logctl, run):
    part(logctl, "run/0.log", 0, range(10), "--overwrite", "--meta", "parts=4")
    assert "the part 3.log is missing" in refusal(logctl, "info", "run")
    part(logctl, "run/0.log", 0, range(10), "--overwrite", "--meta", "parts=2")
    assert "of an earlier run, such as 2.log" in refusal(logctl, "info", "run")


def test_a_part_that_is_no_log_or_never_began_is_named(logctl, run):
    (run / "2.log").write_bytes(b"")
    assert "2.log is named like a part" in refusal(logctl, "info", "run")
    (run / "2.log").rename(run / "2.log.logctl-new")
    assert "2.log is missing" in refusal(logctl, "info", "run")


def test_parts_that_end_unevenly_are_named_wherever_the_run_goes(logctl, run):
    logctl("truncate", "run/1.log", "--after", 6)
    logctl("slice", "run", "-o", "slice.log")
    words = "its parts end at different ticks: run/1.log at 6, and run/0.log at 9"
    for command in "info run", "bisect run run", "verify run", "info slice.log":
        assert words in logctl(*command.split(), check=False).stdout
    assert verdict(logctl, "run", "same")["reason"] == "span"


def test_a_tick_that_one_part_lacks_is_named(logctl, run):
    part(logctl, "run/1.log", 1, [0, 1, 2, 4, 9], "--overwrite")
    assert "run/0.log has tick 3, but run/1.log does not" in refusal(
        logctl, "bisect", "run", "same")


def test_a_row_whose_keys_are_in_two_parts_is_named(logctl, run):
    part(logctl, "run/2.log", 1, range(10), "--overwrite", column="y")
    assert "in two parts, 1.log and 2.log" in refusal(logctl, "hash", "run")


def test_a_folder_is_not_written_as_one(logctl, run):
    (run.parent / "more.csv").write_text("tick,id,x\n10,0,1.5\n")
    for command in (["append", "run", "more.csv"], ["prune", "run", "--before", 3],
                    ["truncate", "run", "--after", 3],
                    ["append", "run", "more.csv", "--overwrite"]):
        assert "it is a folder" in refusal(logctl, *command)
    assert not verdict(logctl, "run", "same")["diverged"]


def test_flight_recorders_give_the_ticks_that_all_have(logctl, run):
    logctl("prune", "run/0.log", "--before", 2)
    logctl("prune", "run/1.log", "--before", 4)
    found = verdict(logctl, "run", "same", "--overlap")
    assert found["compared"] == {"from": 4, "to": 9}
    assert not found["diverged"] and not found["refused"]
    logctl("prune", "run/2.log", "--before", 3, "--keep-hashes")
    assert "trails, which are not joined" in logctl("bisect", "run", "same", "--overlap").stdout
    logctl("slice", "same/2.log", "--trail", "-o", "run/2.log", "--overwrite")
    assert "run/2.log keeps a trail" in refusal(logctl, "bisect", "run", "same")


def test_salvage_keeps_the_ticks_that_every_part_has_whole(logctl, tmp_path):
    for rank in range(2):
        for start in 0, 10:
            part(logctl, f"run/{rank}.log", rank, range(start, start + 10))
    logctl("slice", "run", "--to", 9, "-o", "early.log")
    data = bytearray((tmp_path / "run/1.log").read_bytes())
    at = -1
    while (at := data.find(b"\x89LGC", at + 1)) >= 0:
        if data[at + 6] == ord("S") and data[at + 24] == 10:
            data[at + 56] ^= 1
    (tmp_path / "run/1.log").write_bytes(data)
    done = logctl("salvage", "run", "-o", "saved.log", check=False)
    assert done.returncode == 1 and "1.log" in done.stdout
    assert logctl("hash", "saved.log").stdout == logctl("hash", "early.log").stdout


def test_dump_and_view_take_a_folder(logctl, run, tmp_path):
    logctl("append", "loaded.log", input=logctl("dump", "run", text=False).stdout, text=False)
    few_files = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))  # noqa: E731
    logctl("bisect", "loaded.log", "run", preexec_fn=few_files)
    logctl("view", "run", "same", "-o", "page.html")
    assert (tmp_path / "page.html").stat().st_size > 0


@pytest.fixture
def hits(logctl, tmp_path):
    """Runs with no events at tick 0, whose single log writes them in no sorted order."""
    def record(name, rids, wrong=None):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        lines = ["tick,rid,key,val", "0,,hit.*:event,"]
        for tick in range(4):
            lines += [f"{tick},{rid},ant.x:i32,{tick + ((tick, rid) == wrong)}" for rid in rids]
            lines += [f"{tick},{i},hit.who:i32,{9 - rid}" for i, rid in enumerate(rids) if tick]
        logctl("append", name, input="\n".join(lines) + "\n")

    for name, wrong in ("", None), ("_late", (2, 1)), ("_early", (0, 1)):
        record(f"one{name}", [0, 1, 2], wrong)
        record(f"two{name}/0.log", [0, 1], wrong)
        record(f"two{name}/1.log", [2])
    record("turned", [2, 1, 0])
    for name in "one", "two":
        (tmp_path / f"{name}.hashes").write_text(logctl("hash", name).stdout)
        (tmp_path / f"{name}.json").write_text(logctl("hash", name, "--json").stdout)
        (tmp_path / f"{name}.ants").write_text(logctl("hash", name, "--ignore", "hit.*").stdout)
        logctl("slice", name, "--trail", "-o", f"{name}.trail")


def test_sorted_events_make_no_difference(logctl, hits):
    for runs in [("two.hashes", "one"), ("one", "two.json"), ("one.ants", "two.ants"),
                 ("one", "two", "two.hashes"), ("two", "two", "one"), ("one.ants", "two")]:
        assert not verdict(logctl, *runs)["diverged"], runs
    for a, b, tick in [("two.hashes", "one_late", 2), ("two.hashes", "two_late", 2),
                       ("one.hashes", "two_early", 0), ("one.trail", "two_late", 2),
                       ("one.hashes", "turned", 1), ("one.ants", "two_late", 2)]:
        assert verdict(logctl, a, b)["tick"] == tick, (a, b)
    assert verdict(logctl, "turned", "two", "one")["diverged"]


def test_hashes_that_cannot_be_sorted_give_no_verdict(logctl, hits):
    for runs in [("one.hashes", "two"), ("one.hashes", "two.hashes"), ("one.trail", "two"),
                 ("two.trail", "one"), ("two.hashes", "one.trail"), ("one.hashes", "two.trail"),
                 ("one.hashes", "two", "two")]:
        assert "tick 1: one has its events sorted" in refusal(logctl, "bisect", *runs), runs
    assert not verdict(logctl, "one.trail", "two", "--ignore", "hit.*")["diverged"]


def test_no_command_passes_over_a_short_part(logctl, run):
    part(logctl, "run/1.log", 1, range(5), "--overwrite")
    for command, *rest in [("materialize",), ("find", "x > 7"), ("history", "--rid", 0), ("hash",),
                           ("plot", "--key", "x"), ("slice", "-o", "slice.log")]:
        said = logctl(command, "run", *rest, check=False).stderr
        assert said.count("run/1.log at 4") == 1, command
