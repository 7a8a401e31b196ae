"""What bindings/generate.py writes is up to date and true, and a field's type is the compiler's."""
import ctypes
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "bindings"))
import generate  # noqa: E402

HEADER = (ROOT / "include/logctl.h").read_text()
API = generate.parse(HEADER)


def compile_text(text, compiler="gcc -xc -std=c11", *options):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"there is no {compiler}")
    return subprocess.run([*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", "-I",
                           ROOT / "include", *(options or ["-fsyntax-only"]), "-"],
                          input="#include <logctl.h>\n" + text, text=True, capture_output=True)


def test_the_declarations_are_not_stale():
    stale = [path.name for path, text in generate.files().items() if path.read_text() != text]
    assert stale == [], "run bindings/generate.py"


def test_every_function_is_declared():
    assert len(API.functions) == len(re.findall(r"^LOGCTL_API", HEADER, re.M))


def test_constants_and_structs_are_the_c_compilers():
    raw = runpy.run_path(ROOT / "bindings/python/logctl/_raw.py")
    facts = [f"{name} == {value}" for name, value in API.constants.items()]
    for name, members in API.structs.items():
        struct = raw[generate.pascal(name)]
        facts.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for member in members:
            field = getattr(struct, generate.python_name(member.name))
            facts += [f"offsetof({name}, {member.name}) == {field.offset}",
                      f"sizeof((({name} *)0)->{member.name}) == {field.size}"]
    assert len(facts) > 500
    assert compile_text("".join(f'_Static_assert({fact}, "");\n' for fact in facts)).stderr == ""


COMPILERS = ["gcc -xc -std=c11", "g++ -xc++ -std=c++11", "clang -xc -std=c17",
             "clang++ -xc++ -std=c++20"]
UNIT = """
typedef enum mood { CALM, CROSS } mood;
typedef struct pair { float x, y; } pair;
typedef struct unit {
    bool flag; char letter; int8_t i8; int16_t i16; int i32; long long i64; uint8_t u8;
    uint16_t u16; uint32_t u32; size_t u64; const float f32; double f64, pos[3]; float turn[3][3];
    uint32_t ids[2]; mood feeling; pair at; float *pointer;
} unit;
const logctl_label moods[] = {{CALM, "CALM"}};
"""
RIGHT = {
    "FIELD(unit, flag)": "BOOL", "FIELD(unit, letter)": "I8", "RID(unit, u32)": "U32",
    **{f"FIELD(unit, {name})": name.upper() for name in "i8 i16 i32 i64 u8 u16 u64 f32".split()},
    "FIELD_AS(unit, f64, LOGCTL_AS_COSMETIC)": "F64", "VECTOR(unit, pos)": "F64",
    "VECTOR(unit, turn)": "F32", "VECTOR(unit, ids)": "U32", "ENUM(unit, feeling, moods)": "I32",
    "ENUM(unit, feeling, LOGCTL_I32, moods)": "I32", "FIELD(unit, feeling, LOGCTL_U32)": "U32",
    "VECTOR(unit, at, LOGCTL_F32)": "F32", "FIELD(unit, u8, LOGCTL_BOOL)": "BOOL",
    "FIELD_AS(unit, i32, LOGCTL_I32, LOGCTL_AS_FIXED(16))": "I32", "BYTES(unit, at)": "STR"}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_field_has_its_members_type(compiler, tmp_path):
    done = compile_text(
        UNIT + f"const logctl_field fields[] = {{{', '.join('LOGCTL_' + f for f in RIGHT)}}};"
        "int main(void) {" + "".join(f"if (fields[{i}].type != LOGCTL_{name}) return {i + 1};\n"
                                     for i, name in enumerate(RIGHT.values())) + "}\n",
        compiler, "-o", tmp_path / "fields")
    assert done.stderr == ""
    assert subprocess.run([tmp_path / "fields"]).returncode == 0


@pytest.mark.parametrize("compiler", COMPILERS[:2])
@pytest.mark.parametrize("field", [
    "FIELD(unit, f32, LOGCTL_I32)", "FIELD(unit, u32, LOGCTL_I32)", "RID(unit, i64, LOGCTL_U64)",
    "VECTOR(unit, pos, LOGCTL_F32)", "ENUM(unit, feeling, LOGCTL_F32, moods)", "VECTOR(unit, at)",
    "FIELD(unit, pointer)"])
def test_a_wrong_or_unknown_type_does_not_compile(compiler, field):
    done = compile_text(UNIT + f"logctl_field field = LOGCTL_{field};\n", compiler)
    why = "has_another_type" if "LOGCTL_" in field else "state_the_type"
    assert done.returncode != 0 and re.search(f"error: .*{why}", done.stderr)


def test_cpp_sees_into_arrays_and_small_enums():
    assert compile_text("""#include <array>
        enum class state : uint8_t {};
        struct unit { std::array<double, 3> pos; state now; };
        constexpr logctl_field fields[] = {LOGCTL_VECTOR(unit, pos), LOGCTL_FIELD(unit, now)};
        static_assert(fields[0].type == LOGCTL_F64 && fields[1].type == LOGCTL_U8, "");
        """, COMPILERS[1]).stderr == ""


@pytest.mark.parametrize("compiler", ["g++ -xc++ -std=c++20", COMPILERS[3]])
def test_cpp_does_not_take_a_view_or_an_optional_for_its_numbers(compiler):
    kinds = {"std::span<float>": 0, "std::string_view": 0, "std::optional<float>": 0,
             "std::vector<float>": 0, "std::complex<double>": "LOGCTL_F64", "vec2": "LOGCTL_F32",
             "std::array<std::array<short, 2>, 2>": "LOGCTL_I16"}
    text = "".join(f"#include <{name}>\n" for name in (
        "array", "complex", "optional", "span", "string_view", "vector"))
    text += "struct vec2 { typedef float value_type; float x, y; };\n"
    text += "".join(f"static_assert(logctl_kind_of<{name}>::value == {kind});\n"
                    for name, kind in kinds.items())
    assert compile_text(text, compiler).stderr == ""


def test_c99_takes_a_stated_type():
    text = UNIT + "logctl_field field = LOGCTL_FIELD(unit, f64, LOGCTL_F64);\n"
    assert compile_text(text, "gcc -xc -std=c99").stderr == ""
