"""Fortran, Rust and C#, each built with warnings as errors. Run it with ./dev bindings."""
import ctypes
import functools
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
OUT = BUILD / "languages"
sys.path.append(str(ROOT / "bindings"))
import generate  # noqa: E402

ENV = os.environ | {
    "LD_LIBRARY_PATH": str(BUILD), "LIBRARY_PATH": str(BUILD), "CARGO_TARGET_DIR": str(OUT),
    "CARGO_NET_OFFLINE": "true", "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
FORTRAN, RUST, CSHARP = (ROOT / "bindings" / name for name in ("fortran", "rust", "csharp"))
EXAMPLES = {"fortran": FORTRAN / "example.f90", "rust": RUST / "examples/scene.rs",
            "csharp": CSHARP / "Example/Program.cs"}
WHOLE = generate.parse((ROOT / "include/logctl.h").read_text())
STRUCTS = generate.for_writing(WHOLE).structs


def run(*command, status=0, cwd=OUT, input=None):
    """A status of None means any failure."""
    OUT.mkdir(exist_ok=True)
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=ENV, text=True, input=input,
                          capture_output=True, timeout=300)
    assert done.returncode == status or status is None and done.returncode, \
        done.stdout + done.stderr
    return done.stdout if status is not None else done.stderr


def logctl(*arguments, status=0):
    return run(BUILD / "cli/logctl", *arguments, status=status)


def fortran():
    compiler = ["gfortran", "-std=f2018", "-O2", "-g", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    run(*compiler, "-fcheck=bounds", "-c", FORTRAN / "logctl_c.f90", FORTRAN / "logctl.f90")
    lines = ["use logctl_c", *(f"type({name}), target :: a_{name}" for name in STRUCTS)]
    for name, members in STRUCTS.items():
        lines += [f"print *, c_sizeof(a_{name})"]
        lines += [f"print *, loc(a_{name}%{item.name}) - loc(a_{name})" for item in members]
    (OUT / "layouts.f90").write_text("\n".join([*lines, "end\n"]))
    run("gfortran", "layouts.f90", "-o", "layouts-fortran")
    for source in EXAMPLES["fortran"], HERE / "drill.f90":
        run(*compiler, source, "logctl.o", "logctl_c.o", "-llogctl", "-o", source.stem)
    return SimpleNamespace(example=OUT / "example", drill=OUT / "drill", compiler="Fortran, GCC",
                           layouts=lambda: run(OUT / "layouts-fortran").split())


def rust():
    run("cargo", "build", "--example", "scene", cwd=RUST)
    run("cargo", "build", cwd=HERE / "rust")
    lines = [f'#[path = "{RUST}/src/sys.rs"] mod sys; fn main() {{']
    for name, members in STRUCTS.items():
        name = "sys::" + generate.pascal(name)
        lines += [f'println!("{{}}", std::mem::size_of::<{name}>());']
        lines += [f'println!("{{}}", std::mem::offset_of!({name}, r#{item.name}));'
                  for item in members]
    run("rustc", "--edition=2021", "-o", "layouts-rust", "-", input="\n".join([*lines, "}"]))
    return SimpleNamespace(example=OUT / "debug/examples/scene", drill=OUT / "debug/drill",
                           compiler="rustc 1.", layouts=lambda: run(OUT / "layouts-rust").split())


def csharp():
    for project in CSHARP / "Example", HERE / "csharp":
        run("dotnet", "build", project, "--disable-build-servers", "--artifacts-path", OUT,
            f"-p:RestoreConfigFile={CSHARP}/nuget.config")
    drill = OUT / "bin/Drill/debug/Drill"

    def layouts():
        told = dict(map(str.split, run(drill, "layouts.log", "layouts").splitlines()))
        return [told[".".join(map(generate.pascal, path))] for name, members in STRUCTS.items()
                for path in [[name], *([name, item.name] for item in members)]]

    return SimpleNamespace(example=OUT / "bin/Example/debug/Example", drill=drill,
                           compiler=".NET 10", layouts=layouts)


@functools.cache
def built(name):
    return {"fortran": fortran, "rust": rust, "csharp": csharp}[name]()


@pytest.fixture(params=EXAMPLES)
def language(request):
    return built(request.param)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run é.log"


def column(log, table, name):
    rows = map(json.loads, logctl("materialize", log, "--table", table, "--format", "jsonl")
               .splitlines())
    return [row[name] for row in rows]


def test_fortran_is_formatted():
    for source in *FORTRAN.glob("*.f90"), HERE / "drill.f90":
        assert run("findent", "-i4", "-c4", input=source.read_text()) == source.read_text()


@pytest.mark.parametrize("crate", [RUST, HERE / "rust"], ids=["crate", "drill"])
def test_rust_is_formatted_and_linted(crate):
    run("cargo", "fmt", "--check", cwd=crate)
    run("cargo", "clippy", "--all-targets", "--", "-D", "warnings", cwd=crate)


def test_csharp_is_formatted():
    run("dotnet", "format", "whitespace", "--folder", "--verify-no-changes", CSHARP)


def test_structs_lie_as_in_c(language):
    """tests/e2e/test_declarations.py holds those of ctypes to the C compiler's."""
    raw = runpy.run_path(ROOT / "bindings/python/logctl/_raw.py")
    expected = []
    for name in STRUCTS:
        struct = raw[generate.pascal(name)]
        expected += [ctypes.sizeof(struct)]
        expected += [getattr(struct, member).offset for member, _ in struct._fields_]
    assert list(map(int, language.layouts())) == expected


def test_the_example_records_what_c_does(language, log, tmp_path):
    run("cc", HERE / "scene.c", "-I", ROOT / "include", "-llogctl", "-o", "scene")
    run(OUT / "scene", tmp_path / "c.log")
    run(language.example, log)
    assert len(logctl("hash", log).splitlines()) >= 20
    assert logctl("hash", log) == logctl("hash", tmp_path / "c.log")
    assert language.compiler in logctl("info", log)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_manual_shows_all_the_glue_and_it_is_ten_lines_at_most(name):
    shown = re.search(rf"```{name}\n(.*?)```", (ROOT / "docs/languages.md").read_text(), re.S)[1]
    shown = [line.strip() for line in shown.splitlines() if "..." not in line]
    source = [line.strip() for line in EXAMPLES[name].read_text().splitlines()]
    rest = iter(source)
    assert all(line in rest for line in shown)
    glue = [line for line in source
            if re.search(r"\blog[%.]|[wW]riter|us\w+ [lL]ogctl", line)]
    assert set(glue) <= set(shown) and len(glue) <= 10


def test_check_finds_the_planted_bug(language):
    logctl("check", "--", language.example, "{}")
    found = json.loads(logctl("check", "--json", "--", language.example, "{}", "bug", status=1))
    verdict = found["causes"][0]["verdict"]
    assert verdict["tick"] == 12 and "plate.heat" in json.dumps(verdict)


@pytest.mark.parametrize("mode", ["crash", "exit"])
def test_a_sudden_end_keeps_the_finished_ticks(language, log, mode):
    assert ("planted" in run(language.drill, log, mode, status=None)) == (mode == "crash")
    assert column(log, "t", "x") == list(range(10))


def test_a_rust_panic_that_aborts_keeps_the_finished_ticks(log):
    run("cargo", "build", "--profile", "abort", cwd=HERE / "rust")
    assert "planted" in run(OUT / "abort/drill", log, "crash", status=None)
    assert column(log, "t", "x") == list(range(10))


def test_a_rust_panic_that_cannot_unwind_keeps_the_finished_ticks(log):
    assert "planted" in run(built("rust").drill, log, "callback", status=None)
    assert column(log, "t", "x") == list(range(10))


def test_a_rollback_works_after_a_rust_panic_is_caught(log):
    run(built("rust").drill, log, "caught")
    assert column(log, "t", "x") == [*range(8), 80]
    assert "doubt" not in logctl("info", log)


@pytest.mark.parametrize("name", ["rust", "csharp"])
def test_an_exit_waits_for_a_thread_that_is_closing(name, log):
    run(built(name).drill, log, "closing", status=3)
    assert column(log, "t", "x") == list(range(10))


def test_a_crash_before_any_tick_does_not_overwrite(language, log):
    run(language.example, log)
    before = logctl("hash", log)
    assert "planted" in run(language.drill, log, "early", status=None)
    assert logctl("hash", log) == before


def test_a_rollback_and_its_hash(language, log):
    told = run(language.drill, log, "rollback").strip().lower()
    assert column(log, "t", "x") == [*range(8), 80]
    assert len(told) == 16 and logctl("hash", log).strip().endswith(told)


def test_types_vectors_and_events(language, log, tmp_path):
    run(language.drill, log, "types")
    expected = {"rid": 7, "flag": True, "small": -2, "medium": -300, "large": -5000000000,
                "glow": 0.5, "pos": [1, 2, 3]}
    assert {name: column(log, "t", name)[0] for name in expected} == expected
    assert column(log, "hit", "force") == [3, 4]
    assert re.search(r"glow .*cosmetic", logctl("info", log))


def test_a_mistake_is_refused(language, log):
    too_few, other_type = run(language.drill, log, "misuse").splitlines()
    assert "as many values as rids" in too_few and "already i32" in other_type


def test_csharp_records_every_element_of_an_inline_array(log):
    run(built("csharp").drill, log, "inline")
    expected = {"mixed[0].Item1": 1, "mixed[0].Item2": 0.5, "mixed[1].Item1": 2,
                "mixed[1].Item2": 1.5, "padded[0]": [3], "padded[1]": [4],
                "packed": [5, 7, 6, 8], "whole": [5, 7, 6, 8]}
    assert {name: column(log, "t", name)[0] for name in expected} == expected


def test_fortran_with_default_kinds_of_8_bytes(log, tmp_path):
    run("gfortran", "-fdefault-integer-8", "-fdefault-real-8", FORTRAN / "logctl_c.f90",
        FORTRAN / "logctl.f90", HERE / "drill.f90", "-llogctl", "-o", "wide", cwd=tmp_path)
    for mode in "block", "rollback":
        run(tmp_path / "wide", log, mode)
        run(built("fortran").drill, tmp_path / "usual.log", mode)
        for table in ["g", "rows"] if mode == "block" else ["t"]:
            assert (logctl("materialize", log, "--table", table)
                    == logctl("materialize", tmp_path / "usual.log", "--table", table))


def test_fortran_sections_keep_their_order(log):
    run(built("fortran").drill, log, "block")
    assert column(log, "g", "rid") == [14, 15, 18, 19, 22, 23]
    assert column(log, "g", "v") == [33, 34, 29, 30, 25, 26]
    assert column(log, "line", "v") == [5, 9]
    assert column(log, "rows", "v") == [[5, 6], [9, 10], [13, 14]]
    assert column(log, "rows", "shifted") == [[5, 6], [9, 10], [13, 14]]
    assert column(log, "rows", "sum") == [[6, 7], [10, 11], [14, 15]]
    assert column(log, "rows", "member") == [[1, 2], [3, 4], [5, 6]]
    assert column(log, "rows", "pointed") == [2, 4, 6]
    assert column(log, "rows", "picked") == [3, 0, 2]
    assert column(log, "rows", "is_four") == [False, True, False]
