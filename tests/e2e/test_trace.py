"""check --trace names the guilty line, and names none where it cannot know."""
import json
import os
import shutil
import subprocess

import pytest
from zoo import BUILT, SOURCES, ZOO

pytestmark = pytest.mark.skipif(not shutil.which("gdb") or not (BUILT / "ids").exists(),
                                reason="needs gdb and the zoo")

# Runs of this differ from tick 5, where `flaw` is the setting.
PROGRAM = """#include "zoo.h"
static logctl_writer *out;
static logctl_key key;
static double state[8], other[8];
static void record(const double *values) {
    must(logctl_set_column(out, key, NULL, values, NULL, 8)); // recording
}
%s
int main(int argc, char **argv) {
    out = open_log(argv[1]);
    key = declare(out, "t.x", LOGCTL_F64);
    for (int tick = argc > 3 ? atoi(argv[3]) : 0; tick < (argc > 3 ? atoi(argv[4]) : 9); tick++) {
        step(tick, tick == 5 ? atoi(argv[2]) : 0);
        must(logctl_end_tick(out, tick));
    }
    must(logctl_writer_close(out));
}
"""
STEP = "__attribute__((noipa)) static void step(int tick, int flaw) {\n%s\n}"

NAMED = {
    "the second of three stores": """
        volatile double *x = &state[3];
        *x += 1;
        *x += 2 + flaw; // guilty
        *x *= 2;
        record(state);""",
    "a store that only one run makes": """
        volatile double *x = &state[3];
        if (!flaw)
            *x += 7; // guilty
        *x += 1;
        record(state);""",
    "buffers that take turns": """
        double *old = tick % 2 ? state : other, *new = tick % 2 ? other : state;
        new[3] = old[3] + 1 + flaw; // guilty
        record(new);""",
    "an array that moves after the store": """
        static double *volatile array;
        array = array ? array : calloc(8, sizeof *array);
        array[3] += 1 + flaw; // guilty
        array = tick == 5 ? memcpy(malloc(sizeof state), array, sizeof state) : array;
        record(array);""",
    "a store inside libc": """
        static volatile size_t size = sizeof state;
        other[3] = state[3] + 1 + flaw;
        memcpy(state, other, size); // guilty
        record(state);""",
    "an array that is allocated just before its first recording": """
        static double *volatile array;
        if (tick < 5)
            return;
        array = array ? array : calloc(800, sizeof *array);
        array[3] += 1 + flaw; // guilty
        record(array);""",
    "a step after the recording": """
        record(state);
        state[3] += 1 + flaw; // guilty""",
}
UNNAMED = {
    "a buffer that is kept": ("was not seen to read", """
        state[3] += tick == 5 ? 1 + flaw : 0;
        for (int i = 0; i < 8; i++)
            other[i] = state[7 - i];
        record(other);"""),
    "a buffer on the stack": ("was not seen to read", """
        double copy[8];
        state[3] += 1 + flaw;
        for (int i = 0; i < 8; i++)
            copy[i] = state[7 - i];
        record(copy);"""),
    "a buffer on the heap": ("was not seen to read", """
        double *copy = malloc(sizeof state);
        state[3] += 1 + flaw;
        for (int i = 0; i < 8; i++)
            copy[i] = state[7 - i];
        record(copy);
        free(copy);"""),
    "a single cell": ("by value", """
        state[3] += 1 + flaw;
        must(logctl_set_f64(out, key, 3, state[3])); // recording"""),
}


def build(folder, step, *flags):
    """Gives the lines of the source."""
    source = PROGRAM % (STEP % step)
    (folder / "sim.c").write_text(source)
    library = BUILT.parents[1]
    subprocess.run(["gcc", "-O2", "-g", *flags, "sim.c", "-o", "sim", f"-I{SOURCES}",
                    f"-I{SOURCES.parents[1]}/include", f"-L{library}", f"-Wl,-rpath,{library}",
                    "-llogctl"], cwd=folder, check=True)
    return source.splitlines()


def last_line_with(lines, comment):
    return max(at for at, line in enumerate(lines, 1) if line.endswith("// " + comment))


def trace(logctl, *arguments, **variables):
    done = logctl("check", "--trace", "--json", *arguments, check=False,
                  env={**os.environ, "TMPDIR": str(logctl.directory), **variables})
    assert done.returncode == 1, done.stderr
    cause, = json.loads(done.stdout)["causes"]
    return cause


def trace_sim(logctl, **variables):
    return trace(logctl, "--against", "./sim {} 1", "--", "./sim", "{}", "0", **variables)


@pytest.mark.parametrize("bug", [bug for bug in ZOO if bug.source], ids=lambda bug: bug.name)
def test_the_line_of_each_bug_in_the_zoo(logctl, bug):
    if bug.missing():
        pytest.skip(bug.missing())
    cause = trace(logctl, *bug.check_arguments())
    assert cause["line"], cause["trace"]
    assert (os.path.basename(cause["line"]["file"]), cause["line"]["line"]) == (
        bug.source, bug.line()), cause["trace"]


@pytest.mark.parametrize("name", NAMED)
def test_the_first_store_that_differs_is_named(logctl, tmp_path, name):
    lines = build(tmp_path, NAMED[name])
    cause = trace_sim(logctl)
    assert cause["line"] == {"file": str(tmp_path / "sim.c"), "function": "step",
                             "line": last_line_with(lines, "guilty")}, cause["trace"]


@pytest.mark.parametrize("name", UNNAMED)
def test_a_copy_made_for_the_log_gives_the_recording_call(logctl, tmp_path, name):
    reason, step = UNNAMED[name]
    lines = build(tmp_path, step)
    cause = trace_sim(logctl)
    assert cause["line"] is None, cause["trace"]
    assert reason in cause["trace"]
    assert f"recorded at {tmp_path}/sim.c:{last_line_with(lines, 'recording')}," in cause["trace"]


def test_the_stores_are_listed_through_a_script_and_a_pipe(logctl, tmp_path):
    lines = build(tmp_path, NAMED["the second of three stores"])
    guilty = last_line_with(lines, "guilty")
    done = logctl("check", "--trace", "--against", "./sim {} 1 | cat", "--", "sh", "-c",
                  'env ./sim "$0" 0; true', "{}", check=False,
                  env={**os.environ, "TMPDIR": str(tmp_path)})
    assert f"That cell first gets another value at sim.c:{guilty}, in step.\n" in done.stdout
    assert (f"  B: 186 before\n     187 at sim.c:{guilty - 1}, in step\n"
            f"     190 at sim.c:{guilty}, in step\n") in done.stdout


def test_a_restart_in_a_second_process(logctl, tmp_path):
    lines = build(tmp_path, """
        static double unsaved, *volatile array;
        array = array ? array : calloc(8, sizeof *array);
        unsaved += 1;
        array[3] += unsaved; // guilty
        array[3] -= array[3] > 4 ? 0 : unsaved;
        record(array);""")
    cause = trace(logctl, "--against", "./sim {} 0 0 4 && ./sim {} 0 4 9", "--", "./sim", "{}", "0")
    assert cause["line"], cause["trace"]
    assert cause["line"]["line"] == last_line_with(lines, "guilty")


def test_no_debug_information(logctl, tmp_path):
    build(tmp_path, NAMED["the second of three stores"], "-g0")
    cause = trace_sim(logctl)
    assert cause["line"] is None and "build with -g" in cause["trace"]


def test_no_gdb(logctl, tmp_path):
    build(tmp_path, NAMED["the second of three stores"])
    cause = trace_sim(logctl, PATH=str(tmp_path))
    assert cause["line"] is None and "gdb cannot be run" in cause["trace"]


def test_a_rerun_that_does_not_differ(logctl, tmp_path):
    build(tmp_path, 'state[3] += 1 + flaw * !*(getenv("LOGCTL_TRACE") ?: ""); record(state);')
    cause = trace_sim(logctl)
    assert cause["line"] is None and "they do not differ" in cause["trace"]


def test_the_importer_is_not_blamed_for_a_program_without_the_library(logctl):
    command = f"printf 'tick,id,x\\n0,1,{{x}}\\n' | {logctl.path} append \"$0\""
    cause = trace(logctl, "--vary", "x=1,2", "--", "sh", "-c", command, "{}")
    assert cause["line"] is None and "records through" in cause["trace"]
