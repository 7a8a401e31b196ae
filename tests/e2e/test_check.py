"""check names the right cause and no other, and leaves nothing behind."""
import json
import os
import pty
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/zoo"))
from zoo import BUGS, HAS, ZOO  # noqa: E402

two_cores = pytest.mark.skipif(not HAS["two cores"](), reason="needs two cores")

# For a script: its number among the runs, and what is varied in it.
COUNT = 'echo >> count; n=$(wc -l < count); '
HEAP = '[ "$MALLOC_PERTURB_" != 255 ]'
SEED = '[ "$PYTHONHASHSEED" != 0 ]'
NO_OTHER = "--skip", "heap,hash-seed,cpu,cores,addresses"
CORES = '[ "$OMP_NUM_THREADS" != 1 ]'


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def check(logctl, scratch):
    def run(*arguments):
        before = set(scratch.iterdir())
        done = logctl("check", "--json", *arguments, check=False)
        assert done.returncode in (0, 1), done.stderr
        found = json.loads(done.stdout)
        assert done.returncode == found["diverged"] == bool(found["causes"])
        left = {path for path in set(scratch.iterdir()) - before if "logctl" in path.name}
        assert left == ({Path(found["folder"])} if found["diverged"] else set())
        return found
    return run


def sh(script):
    return "--", "sh", "-c", script


def names(found):
    return sorted(cause["name"] for cause in found["causes"])


def is_alive(pid_file):
    return Path("/proc", pid_file.read_text().strip()).exists()


# ---- Causes -------------------------------------------------------------------------------------

@pytest.mark.parametrize("bug", ZOO, ids=lambda bug: bug.name)
def test_each_bug_of_the_zoo_gets_its_cause_and_no_other(check, bug):
    if bug.missing():
        pytest.skip(bug.missing())
    found = check(*bug.check_arguments())
    if bug.cause in [condition["name"] for condition in found["not_varied"]]:
        pytest.skip(f"{bug.cause} cannot be varied here")
    assert names(found) == [bug.cause]
    verdict = found["causes"][0]["verdict"]
    if not bug.round_off:
        assert (verdict["tick"], verdict["system"]) == (bug.tick, bug.phase)
        assert bug.key in (None, verdict["largest"]["key"])


@pytest.mark.parametrize("name", ["pointers", "uninitialised", "race", "save", "rollback"])
def test_a_mended_program_has_no_cause(check, name):
    if BUGS[name].missing():
        pytest.skip(BUGS[name].missing())
    assert names(check(*BUGS[name].check_arguments("fixed"))) == []


def test_the_readme_shows_what_it_prints(logctl):
    bug = BUGS["uninitialised"]
    if bug.missing():
        pytest.skip(bug.missing())
    command, shown = re.search(r"^\$ logctl (check .*)\n([^`]+)", (ROOT / "README.md").read_text(),
                               re.M).groups()
    words = [bug.check[1] if word.startswith("build/") else word for word in command.split()]
    assert logctl(*words, check=False).stdout.startswith(shown)


@pytest.mark.parametrize("log", ["{}", "-"])
def test_ecosim_passes_in_three_runs(check, ecosim, log):
    found = check("--", ecosim.path, "--ticks", 30, "--threads", 2, "--log", log)
    assert (names(found), found["runs"]) == ([], 3)


def test_runs_are_counted_truly(check, tmp_path):
    assert check("--runs", 7, *sh(COUNT + "echo same"))["runs"] == 7
    assert (tmp_path / "count").read_text() == "\n" * 7


def test_two_causes_at_once(check):
    found = check("--vary", "X=a,b", *sh(f"{HEAP}; echo $?; echo; echo $X"))
    assert {cause["name"]: (cause["verdict"]["tick"], cause["together_with"])
            for cause in found["causes"]} == {"heap": (1, []), "X": (3, [])}


@pytest.mark.parametrize("heap", ["0", "$MALLOC_PERTURB_"])
def test_a_condition_that_only_moves_addresses_is_no_cause(check, heap):
    place = "$(head -n 1 /proc/self/maps | cut -d - -f 1)"
    found = check("--vary", "X=1,2", *sh(f"echo tick,order,hp; echo 0,0,{heap}; "
                                         f"echo 1,at{place}$PYTHONHASHSEED$X,0"))
    if "addresses" not in found["varied"]:
        pytest.skip("addresses cannot be varied here")
    assert names(found) == ["addresses"] + ["heap"] * (heap != "0")


@two_cores
def test_threads_that_only_move_addresses_are_no_race(check):
    found = check(*sh(COUNT + f"echo at $(head -n 1 /proc/self/maps | cut -d - -f 1) "
                      f"$({CORES} && echo $n)"))
    if "addresses" not in found["varied"]:
        pytest.skip("addresses cannot be varied here")
    assert names(found) == ["addresses"]


def test_causes_that_show_only_together(check):
    found = check("--vary", "x=a,b", *sh(f"{SEED} && [ {{x}} = b ]; echo $?"))
    assert {cause["name"]: cause["together_with"] for cause in found["causes"]} == {
        "hash-seed": ["x"], "x": ["hash-seed"]}


@pytest.mark.parametrize("odd", ["1", "2", "3", "2|3", "2|4", "2|3|4|5|6", "2|5|8|11", "3|6|7",
                                 "*[02468]", "[2-9]|??", "[3-9]|??"])
def test_a_run_that_differs_by_chance_is_not_laid_to_a_condition(check, odd):
    found = check(*sh(COUNT + f"case $n in {odd}) echo odd;; *) echo usual;; esac"))
    assert names(found) == ["repeat"]


def test_a_seed_from_the_time_of_day_is_found(check):
    assert names(check("--", "date", "+%s")) == ["repeat"]


@two_cores
def test_a_race_that_hides_on_one_core_is_no_fault_of_the_cores(logctl):
    done = logctl("check", *sh(COUNT + f"{CORES} && echo $n || echo 0"), check=False)
    assert done.stdout.startswith("The run differs from one time to the next, on all cores")


def test_more_runs_find_a_rarer_fault(check, tmp_path):
    rare = sh(COUNT + "[ $n = 9 ]; echo $?")
    assert names(check(*rare)) == []
    (tmp_path / "count").unlink()
    assert names(check("--runs", 10, *rare)) == ["repeat"]


def test_a_skipped_condition_is_not_passed(check):
    found = check("--skip", "heap", *sh("echo $MALLOC_PERTURB_"))
    assert names(found) == [] and "heap" not in found["varied"]
    assert {"name": "heap", "reason": "it was skipped"} in found["not_varied"]


def test_one_core_is_said_to_be_too_few(logctl):
    one = {min(os.sched_getaffinity(0))}
    text = logctl("check", "echo", "same", preexec_fn=lambda: os.sched_setaffinity(0, one)).stdout
    assert "cores" not in text.splitlines()[0]
    assert "Not checked: cores, because there is only one core.\n" in text


def test_the_commands_can_be_pasted(check, logctl, tmp_path):
    awkward = "it's a \"$HOME\" `x` \\ *\n\x1b[31m\x9b"
    found = check(*sh('printf "%s %s\n" "$0" $MALLOC_PERTURB_'), awkward)
    commands = found["causes"][0]["commands"]
    assert not {"\x1b", "\x9b"} & set("".join(commands))
    for command, side, fill in zip(commands, "ab", (255, 170)):
        subprocess.run(command, shell=True, check=True, cwd=tmp_path)
        assert Path(found["folder"], side + "1").read_text() == f"{awkward} {fill}\n"


def test_only_the_runs_that_differ_are_kept(check, logctl, ecosim):
    found = check("--vary", "seed=1,2", "--", ecosim.path, "--ticks", 5, "--seed", "{seed}",
                  "--log", "{}")
    verdict = found["causes"][0]["verdict"]
    assert len(list(Path(found["folder"]).iterdir())) == 2
    done = logctl("bisect", verdict["a"]["path"], verdict["b"]["path"], "--json", check=False)
    assert json.loads(done.stdout) == verdict


# ---- What is compared ---------------------------------------------------------------------------

def test_a_printed_table_is_compared_by_its_cells(check):
    table = sh("printf 'tick,id,x\\n0,7,1\\n1,7,1.00%s\\n' $X")
    cell = check("--vary", "X=1,2", *table)["causes"][0]["verdict"]["largest"]
    assert (cell["key"], cell["rid"], cell["a"], cell["b"]) == ("entity.x", "7", "1.001", "1.002")
    assert names(check("--vary", "X=1,2", "--abs", 0.01, *table)) == []


def test_the_options_of_append_apply_to_every_run(check):
    found = check("--vary", "X=1,2", "--columns", "n,x", "--tick-column", "n", "--type", "x=i8",
                  *sh("echo 4 0; echo 5 $X"))
    assert found["causes"][0]["verdict"]["tick"] == 5


@pytest.mark.parametrize("script, line", [
    ("echo tick,x; echo 0,1; echo '# sum' $X", 3),
    ("echo tick,id,x; echo 0,$X,1; echo 0,$((3 - X)),1", 2),
    ("echo tick,x; echo 0,0.100000000000000000000$X", 2),
    (r'''printf '{"tick":0,"id":%s,"x":1}\n' $X $((3 - X))''', 1)])
def test_equal_cells_in_text_that_differs_are_a_cause(check, script, line):
    cause, = check("--vary", "X=1,2", *NO_OTHER, *sh(script))["causes"]
    assert (cause["name"], cause["verdict"]["tick"]) == ("X", line)
    assert names(check("--vary", "X=1,2", "--format", "wide", *sh(script))) == []


def test_a_comment_can_be_left_out(check):
    found = check("--ignore-lines", "pid", *sh("echo '# pid' $$; echo tick,x; echo 0,1"))
    assert (names(found), found["text_differs"]) == ([], False)


def test_the_timings_in_a_simulator_s_own_log_are_no_cause(check):
    found = check(*sh("echo 'LAMMPS (2 Aug 2023)'; echo Step Temp; echo 0 1.5; echo 10 1.25; "
                      "echo Loop time of 0.$$ on 1 procs for 10 steps with 4 atoms"))
    assert (names(found), found["text_differs"]) == ([], True)


@pytest.mark.parametrize("link", ["ln -s $PWD/own/out {}", "ln own/out {}", "ln -s $PWD/own {}"])
def test_a_run_that_is_a_link_is_compared_as_it_was_written(check, tmp_path, link):
    (tmp_path / "own").mkdir()
    found = check("--vary", "X=1,2", *NO_OTHER, *sh(f"echo is $X > own/out; {link}"))
    assert names(found) == ["X"] and os.listdir(tmp_path / "own") == ["out"]


def test_so_is_a_link_to_a_folder_of_logs(check, logctl, tmp_path):
    (tmp_path / "own").mkdir()
    script = (f"rm -f own/*; printf 'tick,x\\n0,%s\\n' $X | "
              f"{shlex.quote(logctl.path)} append own/a; ln -s $PWD/own {{}}")
    assert names(check("--vary", "X=1,2", *NO_OTHER, *sh(script))) == ["X"]


def test_a_shell_s_variable_is_not_a_mark(check):
    assert names(check("--vary", "X=1,2", *NO_OTHER, *sh("echo is ${X}"))) == ["X"]


@pytest.mark.parametrize("arguments",
                         [sh("echo 1 > {}"), ("--against", "echo 1 > '{}'", "echo", 1)])
def test_a_space_in_tmpdir_does_not_send_a_run_elsewhere(logctl, tmp_path, monkeypatch, arguments):
    (tmp_path / "my files").mkdir()
    (tmp_path / "my").write_text("precious")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "my files"))
    logctl("check", *arguments)
    assert (tmp_path / "my").read_text() == "precious"


def test_input_from_a_pipe_is_not_passed_over_in_silence(logctl):
    def piped(script):
        ours, theirs = os.pipe()
        os.write(theirs, b"1\n2\n")
        os.close(theirs)
        with open(ours) as pipe:
            done = subprocess.run([logctl.path, "check", *sh(script)], stdin=pipe, text=True,
                                  capture_output=True)
            return done.returncode, "< FILE" in done.stderr, pipe.read()

    assert piped("echo order:; shuf") == (2, True, "1\n2\n")
    assert piped("echo same") == (0, False, "1\n2\n")


def test_the_commands_have_their_input_and_can_be_run_twice(logctl, tmp_path):
    (tmp_path / "in").write_text("text\n")
    with open(tmp_path / "in") as file:
        found = json.loads(subprocess.run(
            [logctl.path, "check", "--json", "--vary", "X=1,2", *NO_OTHER,
             *sh("(cat; echo $X) >> {}")], stdin=file, capture_output=True).stdout)
    for _ in range(2):
        subprocess.run(found["causes"][0]["commands"][1], shell=True, check=True,
                       stdin=subprocess.DEVNULL)
    assert Path(found["folder"], "b1").read_text() == "text\n2\n"


def test_the_answer_comes_first_and_once(logctl):
    text = logctl("check", "--vary", "X=1,2", *NO_OTHER, *sh("echo tick,id,x; echo 4,7,$X"),
                  check=False).stdout
    assert text.startswith("The run depends on X (1 or 2).\n"
                           "It first differs at tick 4: entity.x of rid 7.\n\n")
    assert text.count("first differ") == 1 and "A: 1  B: 2" in text and " \n" not in text


@pytest.mark.parametrize("script, shown", [
    ("echo hello; echo sum is $X", "at line 2:\n  A: sum is 1\n  B: sum is 2\n"),
    ("seq $X", "at line 2, which only B has.\n"),
    ("printf '\\0\\033%s' $X", "at line 1:\n  A: \\u0000\\u001b1\n"),
    ("printf %0500d $X", "at line 1:\n  A: ..." + "0" * 60 + "1\n"),
    ("echo tick,x; echo 0,1; [ $X = 1 ] || echo oh no", "at line 3, which only B has.\n"),
    ("echo 1 > {}/a; echo $X > {}/b", "at line 1 of b:\n"),
    ("echo $X > {}.txt", "at line 1:\n"),
    ("mkdir {}; echo 1 > {}/a; [ $X = 1 ] || echo > {}/b", "Only B has the file b.\n")])
def test_other_output_is_compared_by_line(logctl, script, shown):
    done = logctl("check", "--vary", "X=1,2", *sh(script), check=False)
    assert done.returncode == 1 and done.stdout.startswith("The run depends on X (1 or 2).\n")
    assert shown in done.stdout


def test_an_option_need_not_fit_every_file_of_a_folder(check):
    script = sh("printf 'tick,x,took\\n0,1,%s\\n' $$ > {}/a; "
                "printf '# %s\\ntick,y\\n0,1\\n' $$ > {}/b")
    assert names(check("--ignore", "took", *script)) == []
    assert names(check("--ignore", "x", *script)) == ["repeat"]


def test_a_run_may_hold_its_own_path(check):
    assert names(check(*sh("echo {} > {}"))) == []


def test_each_run_reads_a_file_on_standard_input(logctl, tmp_path):
    (tmp_path / "in").write_text("text\n")
    with open(tmp_path / "in") as file:
        assert subprocess.run([logctl.path, "check", "cat"], stdin=file).returncode == 0


@pytest.mark.parametrize("way", ["lines", "table", "log"])
def test_a_run_is_stopped_once_it_has_diverged(check, logctl, way):
    script = "for i in 1 2 3 4; do echo $i,$((i == 2 ? X : 0)); done; [ $X = 1 ] || sleep 999"
    if way != "lines":
        script = "echo tick,x; " + script
    if way == "log":
        script = f"({script}) | {shlex.quote(logctl.path)} append {{}} --flush-ms 20"
    found = check("--vary", "X=1,2", *NO_OTHER, *sh(script))
    assert (names(found), found["causes"][0]["verdict"]["tick"]) == (["X"], 2)


def test_a_tick_that_is_half_written_is_no_divergence(check):
    script = "echo tick,id,x; echo 0,1,1; echo 0,2,1; echo '#' $$; echo 1,2,5; sleep $S; echo 1,1,5"
    assert names(check("--runs", 2, "--vary", "S=0,1.8", "--ignore-lines", "#", *sh(script))) == []


# ---- Two commands -------------------------------------------------------------------------------

def test_a_restart_is_the_straight_run(check, ecosim):
    run = shlex.quote(ecosim.path) + " --log {}"
    found = check("--against", f"{run} --ticks 20 && {run} --resume --ticks 40",
                  "--", ecosim.path, "--ticks", 40, "--log", "{}")
    assert (names(found), found["runs"]) == ([], 2)


def test_a_second_command_that_does_not_repeat(check):
    assert names(check("--against", "echo $$", "echo", "0")) == ["repeat"]


@pytest.mark.parametrize("golden", ["good.log", "good.hashes", "good.stream"])
def test_a_golden_run(check, logctl, ecosim, tmp_path, golden):
    ecosim("--ticks", 20, "--log", "good.log")
    (tmp_path / "good.hashes").write_text(logctl("hash", "good.log").stdout)
    (tmp_path / "good.stream").write_bytes(logctl("dump", "good.log", text=False).stdout)
    command = "--golden", golden, "--", ecosim.path, "--ticks", 20, "--log", "{}"
    assert check(*command)["runs"] == 1
    cause, = check(*command, "--fault", "ulp@12")["causes"]
    assert (cause["name"], cause["verdict"]["tick"], cause["commands"][0]) == ("golden", 12, None)
    assert (tmp_path / golden).exists()


@pytest.mark.parametrize("arguments, message", [(["missing.log"], "missing.log: No such file"),
                                                ([__file__, "--skip", "stack"], "--skip takes")])
def test_an_error_is_not_a_bad_commit(logctl, arguments, message):
    done = logctl("check", "--golden", *arguments, "echo", check=False)
    assert done.returncode == 125 and message in done.stderr


def test_git_bisect_finds_the_commit_and_skips_a_broken_build(logctl, tmp_path):
    tree = tmp_path / "tree"
    tree.mkdir()
    (tmp_path / "good.txt").write_text("right\n")

    def git(*words):
        return subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@t", *words],
                              cwd=tree, check=True, capture_output=True, text=True).stdout

    git("init")
    for number, text in enumerate(["echo right", "echo right", "exit 2", "exit 2", "exit 2",
                                   "echo right", "echo wrong", "echo wrong"]):
        (tree / "sim").write_text(f"{text} # {number}\n")
        git("add", "sim")
        git("commit", "-m", f"number {number}")
    git("bisect", "start", "HEAD", "HEAD~7")
    git("bisect", "run", logctl.path, "check", "--golden", "../good.txt", "--", "sh", "sim")
    assert git("log", "-1", "--format=%s", "refs/bisect/bad") == "number 6\n"
    assert "git bisect skip" in git("bisect", "log")


# ---- Programs that fail -------------------------------------------------------------------------

@pytest.mark.parametrize("arguments, message", [
    (sh("echo last words >&2; kill -SEGV $$"), "crashes (Segmentation fault). Its last output:\n"
                                               "logctl:   last words\n"),
    (sh("echo last words; exit 3"), "status 3. Its last output:\nlogctl:   last words\n"),
    (("--timeout", 1, *sh("echo begun; sleep 99")), "does not end within 1 s"),
    (["true"], "prints nothing"),
    (["echo", "{}"], "leaves no run"),
    (["no such program"], "cannot run no such program: No such file"),
    (["--against", "exit 4", "echo"], "the command of --against exits with status 4"),
    (["--vary", "X=1,2", "--abs", 1, *sh("echo x; echo $X")], "no column is named tick"),
    (["--vary", "X=1", "echo"], "--vary takes a name and two values"),
    (["--vary", "heap=1,2", "echo"], "called heap already"),
    (["--skip", "stack", "echo"], "--skip takes"),
    (["--runs", 1, "echo"], "at least 2")])
def test_what_cannot_be_checked_is_an_error(logctl, scratch, arguments, message):
    done = logctl("check", *arguments, check=False)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("when", [HEAP, f"! {HEAP}", '[ -n "$MALLOC_PERTURB_" ]'])
def test_a_crash_under_one_condition_is_a_finding(check, monkeypatch, when):
    monkeypatch.delenv("MALLOC_PERTURB_", raising=False)  # which Meson sets
    cause, = check(*sh(f"echo same; if {when}; then kill -ABRT $$; fi"))["causes"]
    assert (cause["name"], cause["failure"]) == ("heap", "crashes (Aborted)")


def test_a_hang_under_one_condition_is_a_finding(check):
    cause, = check("--timeout", 1, "--vary", "S=0,99", *NO_OTHER,
                   *sh("echo same; sleep $S"))["causes"]
    assert cause["name"] == "S" and "does not end" in cause["failure"]


def test_a_crash_by_chance_is_a_failure_to_repeat(check):
    assert names(check(*sh(COUNT + "echo same; [ $n != 1 ]"))) == ["repeat"]


STRAYS = ("sleep 99 & echo $! > child; "
          "setsid sh -c 'trap \"\" TERM; echo $$ > daemon; exec sleep 99' & "
          "until [ -s daemon ]; do sleep 0.01; done; echo same; ")


def test_no_process_outlives_its_run(check, tmp_path):
    check("--golden", __file__, *sh("rm -f daemon; " + STRAYS))
    assert not is_alive(tmp_path / "child") and not is_alive(tmp_path / "daemon")


def test_a_process_that_the_shell_had_started_is_left_alone(logctl, tmp_path):
    subprocess.run(["sh", "-c", 'sleep 99 > /dev/null & echo $! > own; exec "$0" check echo',
                    logctl.path], cwd=tmp_path, check=True)
    os.kill(int((tmp_path / "own").read_text()), signal.SIGKILL)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_ends_every_process_and_leaves_no_file(logctl, tmp_path, scratch, number):
    with subprocess.Popen([logctl.path, "check", *sh(STRAYS + "touch ready; wait")], cwd=tmp_path,
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        while not (tmp_path / "ready").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode == 128 + number and list(scratch.iterdir()) == []
    assert not is_alive(tmp_path / "child") and not is_alive(tmp_path / "daemon")


def test_a_terminal_is_shown_progress(logctl):
    ours, theirs = pty.openpty()
    subprocess.run([logctl.path, "check", "--runs", "2", *sh("sleep 0.8; echo same")],
                   stderr=theirs, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "logctl: run 2, all varied, 0 s" in shown and shown.endswith("\r\x1b[K")
