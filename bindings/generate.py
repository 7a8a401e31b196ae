#!/usr/bin/env python3
"""Writes each language's raw declarations from include/logctl.h. Run it when that changes.

Python gets the whole header. The other languages get the calls on a writer, and what those take.
"""

import keyword
import re
import textwrap
from pathlib import Path
from typing import Callable, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "Written by bindings/generate.py from include/logctl.h, which describes each name."


class Scalar(NamedTuple):
    python: str
    fortran: str
    rust: str
    csharp: str


SCALARS = {
    "bool": Scalar("c_bool", "logical(c_bool)", "bool", "bool"),
    "char": Scalar("c_char", "character(kind=c_char)", "c_char", "byte"),
    "int": Scalar("c_int", "integer(c_int)", "i32", "int"),
    "uint8_t": Scalar("c_uint8", "integer(c_int8_t)", "u8", "byte"),
    "uint32_t": Scalar("c_uint32", "integer(c_int32_t)", "u32", "uint"),
    "int64_t": Scalar("c_int64", "integer(c_int64_t)", "i64", "long"),
    "uint64_t": Scalar("c_uint64", "integer(c_int64_t)", "u64", "ulong"),
    "size_t": Scalar("c_size_t", "integer(c_size_t)", "usize", "ulong"),
    "ptrdiff_t": Scalar("c_ssize_t", "integer(c_ptrdiff_t)", "isize", "long"),
    "float": Scalar("c_float", "real(c_float)", "f32", "float"),
    "double": Scalar("c_double", "real(c_double)", "f64", "double"),
}


class Item(NamedTuple):
    """A member, a parameter, or a function's name and result. A callback is a void pointer."""

    name: str
    base: str  # a scalar, a struct, an opaque type or void
    stars: int = 0
    is_const: bool = False
    length: int = 0  # of an array

    @property
    def is_text(self) -> bool:
        return (self.base, self.stars, self.is_const) == ("char", 1, True)


class Api(NamedTuple):
    constants: dict[str, int]
    structs: dict[str, list[Item]]
    functions: dict[Item, list[Item]]


def parse(header: str) -> Api:
    text = re.sub(r"/\*.*?\*/", "", header, flags=re.S)
    constants = {name: int(number) << int(shift or 0) for name, number, shift in re.findall(
        r"#define (LOGCTL_\w+) \(?(\d+)(?: << (\d+)\))? *$", text, re.M)}
    text = re.sub(r"^#(.*\\\n)*.*", "", text, flags=re.M)
    for body in re.findall(r"enum logctl_\w+ \{(.*?)\}", text, re.S):
        constants |= {name.strip(): int(value) for name, value in (
            entry.split("=") for entry in body.split(",") if entry.strip())}
    aliases = {name: "int" for name in re.findall(r"typedef enum (\w+)", text)}
    aliases |= {name: base for base, name in re.findall(r"typedef (\w+) (\w+);", text)}
    callbacks = re.findall(r"typedef \w+ \(\*(\w+)\)", text)
    text = re.sub(r"\w+ \(\*(\w+)\)\([^)]*\)", r"void *\1", text)
    # ctypes cannot pass a union by value, so one stands as its last member, which is its largest.
    text = re.sub(r"union \{[^}]*?(\w+) \w+;\s*\} (\w+);", r"\1 \2;", text)

    def items(declaration: str) -> list[Item]:
        base, declarators = re.sub(r"\bconst\b", "", declaration).split(None, 1)
        found = []
        for declarator in declarators.split(","):
            if not (match := re.fullmatch(r"[\s*]*(\w+)(?:\[(\w+)\])?\s*", declarator)):
                raise ValueError(f"cannot read this declaration: {declaration.strip()}")
            found.append(Item(match[1], "void" if base in callbacks else aliases.get(base, base),
                              declarator.count("*") + (base in callbacks),
                              declaration.split()[0] == "const",
                              constants.get(match[2]) or int(match[2] or 0)))
        return found

    structs = {name: [item for line in body.split(";")[:-1] for item in items(line)]
               for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.S)}
    functions = {items(head)[0]: [items(one)[0] for one in parameters.split(",") if one != "void"]
                 for head, parameters in re.findall(r"LOGCTL_API ([^(]+)\((.*?)\);", text, re.S)}
    return Api(constants, structs, functions)


def for_writing(api: Api) -> Api:
    functions = {head: parameters for head, parameters in api.functions.items()
                 if head.name in ("logctl_error", "logctl_version")
                 or any(item.base == "logctl_writer" for item in parameters)
                 and not head.name.startswith(("logctl_copy", "logctl_salvage"))}
    used = {item.base for parameters in functions.values() for item in parameters}
    for name in reversed(api.structs):
        if name in used:
            used |= {member.base for member in api.structs[name]}
    first_of_reading = list(api.constants).index("LOGCTL_WRITER_CLOSED")
    return Api({name: value for place, (name, value) in enumerate(api.constants.items())
                if place < first_of_reading or name.startswith("LOGCTL_AS_")},
               {name: members for name, members in api.structs.items() if name in used}, functions)


def pascal(name: str) -> str:
    return "".join(map(str.capitalize, name.lower().removeprefix("logctl_").split("_")))


def wrap(line: str, indent: int, mark: str = "") -> str:
    """Breaks only after a comma."""
    lines = textwrap.wrap(re.sub(r"(?<!,) ", "\0", line), 98, subsequent_indent=" " * indent,
                          break_long_words=False, break_on_hyphens=False)
    return f"{mark}\n".join(lines).replace("\0", " ")


def python_name(name: str) -> str:
    return name + "_" * keyword.iskeyword(name)


def python(api: Api) -> list[str]:
    def kind(item: Item) -> str:
        if item.length:
            return f"{kind(item._replace(length=0))} * {item.length}"
        if item.is_text:  # The data of a logctl_str has no NUL at its end.
            return "c.c_void_p" if item.name == "data" else "c.c_char_p"
        if item.stars == 1 and item.base not in SCALARS | api.structs:
            return "c.c_void_p"
        if item.stars:
            return f"c.POINTER({kind(item._replace(stars=item.stars - 1))})"
        if item.base == "void":
            return "None"
        return f"c.{SCALARS[item.base].python}" if item.base in SCALARS else pascal(item.base)

    lines = [f'"""{NOTICE}"""', "", "import ctypes as c", "from typing import Any", ""]
    lines += [f"{name.removeprefix('LOGCTL_')} = {value}" for name, value in api.constants.items()]
    for name, members in api.structs.items():
        lines += ["", "", f"class {pascal(name)}(c.Structure):", "    _fields_ = ["]
        lines += [f'        ("{python_name(item.name)}", {kind(item)}),' for item in members]
        lines += ["    ]"]
    lines += ["", "", "# The result, then the arguments. A result of c_int is a logctl_status.",
              "SIGNATURES: dict[str, tuple[Any, ...]] = {"]
    for head, parameters in api.functions.items():
        kinds = [kind(head)]
        kinds += ["c.c_void_p" if item.stars and not item.is_text else kind(item)
                  for item in parameters]
        start = f'    "{head.name}": ('
        lines += [wrap(f'{start}{", ".join(kinds)}{"," * (not parameters)}),', len(start))]
    return [*lines, "}"]


def fortran(api: Api) -> list[str]:
    def kind(item: Item) -> str:
        if item.stars:
            return "type(c_ptr)"
        return SCALARS[item.base].fortran if item.base in SCALARS else f"type({item.base})"

    def parameter(item: Item) -> str:
        if item.is_text:
            return f"character(kind=c_char), intent(in) :: {item.name}(*)"
        if item.stars == 2 or item.stars and item.base in SCALARS | api.structs:
            pointee = kind(item._replace(stars=item.stars - 1))
            if not item.is_const or item.stars == 2:
                return f"{pointee}, intent(inout), optional :: {item.name}"
            array = "(*)" * (item.base in SCALARS)
            return f"{pointee}, intent(in), optional :: {item.name}{array}"
        return f"{kind(item)}, value :: {item.name}"

    lines = [f"! {NOTICE}", "module logctl_c", "    use, intrinsic :: iso_c_binding",
             "    implicit none", ""]
    lines += [f"    integer(c_int), parameter :: {name} = {value}"
              for name, value in api.constants.items()]
    for name, members in api.structs.items():
        lines += ["", f"    type, bind(c) :: {name}"]
        for item in members:
            zero = "c_null_ptr" if item.stars else ".false." if item.base == "bool" else "0"
            length = f"({item.length})" if item.length else ""
            lines += [f"        {kind(item)} :: {item.name}{length} = {zero}"]
        lines += [f"    end type {name}"]
    lines += ["", "    interface"]
    for head, parameters in api.functions.items():
        unit = "subroutine" if (head.base, head.stars) == ("void", 0) else "function"
        names = ", ".join(item.name for item in parameters)
        lines += [wrap(f"        {unit} {head.name}({names}) bind(c)", 12, " &"),
                  "            import"]
        lines += [f"            {parameter(item)}" for item in parameters]
        lines += [f"            {kind(head)} :: {head.name}"] if unit == "function" else []
        lines += [f"        end {unit} {head.name}"]
    return [*lines, "    end interface", "end module logctl_c"]


def rust_name(name: str) -> str:
    return "r#" * (name in ("type", "as", "where", "move", "ref", "in")) + name


def rust(api: Api) -> list[str]:
    def kind(item: Item) -> str:
        name = (SCALARS[item.base].rust if item.base in SCALARS
                else pascal(item.base) if item.base in api.structs else "c_void")
        if item.stars:
            return "*mut " * (item.stars - 1) + ("*const " if item.is_const else "*mut ") + name
        return f"[{name}; {item.length}]" if item.length else name

    lines = [f"//! {NOTICE}", "", "use std::ffi::{c_char, c_void};", ""]
    lines += [f"pub const {name}: i32 = {value};" for name, value in api.constants.items()]
    for name, members in api.structs.items():
        default = ", Default" * (not any(item.stars for item in members))
        lines += ["", "#[repr(C)]", f"#[derive(Clone, Copy, Debug{default})]",
                  f"pub struct {pascal(name)} {{"]
        lines += [f"    pub {rust_name(item.name)}: {kind(item)}," for item in members] + ["}"]
    lines += ["", '#[link(name = "logctl")]', 'extern "C" {']
    for head, parameters in api.functions.items():
        listed = ", ".join(f"{rust_name(item.name)}: {kind(item)}" for item in parameters)
        result = "" if kind(head) == "c_void" else f" -> {kind(head)}"
        lines += [wrap(f"    pub fn {head.name}({listed}){result};", 8)]
    return [*lines, "}"]


def csharp(api: Api) -> list[str]:
    def kind(item: Item) -> str:
        if item.stars or item.base == "void":
            return "IntPtr" if item.stars else "void"
        return SCALARS[item.base].csharp if item.base in SCALARS else pascal(item.base)

    def one_byte(item: Item, target: str = "") -> str:
        return f"[{target}MarshalAs(UnmanagedType.U1)] " * (kind(item) == "bool")

    def parameter(item: Item) -> str:
        if item.is_text:
            return "[MarshalAs(UnmanagedType.LPUTF8Str)] string"
        if (item.base, item.is_const) == ("void", True):
            return "in byte"
        if item.stars == 2 or item.stars and item.base in SCALARS | api.structs:
            way = ("in" if item.is_const and item.stars == 1
                   else "ref" if item.base in api.structs else "out")
            return f"{way} {kind(item._replace(stars=item.stars - 1))}"
        return one_byte(item) + kind(item)

    lines = ["// <auto-generated/>", f"// {NOTICE}", "using System;",
             "using System.Runtime.InteropServices;", "", "namespace Logctl", "{"]
    for name, members in api.structs.items():
        lines += ["    [StructLayout(LayoutKind.Sequential)]", f"    public struct {pascal(name)}",
                  "    {"]
        lines += [f"        {one_byte(item)}public {kind(item)} {pascal(item.name)}{index or ''};"
                  for item in members for index in range(item.length or 1)]
        lines += ["    }", ""]
    lines += ["    public static class Native", "    {"]
    lines += [f"        public const int {name} = {value};"
              for name, value in api.constants.items()]
    for head, parameters in api.functions.items():
        listed = ", ".join(f"{parameter(item)} @{item.name}" for item in parameters)
        lines += ["", f'        [DllImport("logctl")] {one_byte(head, "return: ")}'.rstrip(),
                  wrap(f"        public static extern {kind(head)} {head.name}({listed});", 12)]
    return [*lines, "    }", "}"]


def files() -> dict[Path, str]:
    whole = parse((ROOT / "include/logctl.h").read_text())
    writing = for_writing(whole)
    languages: dict[str, tuple[Callable[[Api], list[str]], Api]] = {
        "python/logctl/_raw.py": (python, whole),
        "fortran/logctl_c.f90": (fortran, writing),
        "rust/src/sys.rs": (rust, writing),
        "csharp/Logctl/Native.cs": (csharp, writing),
    }
    return {ROOT / "bindings" / path: "\n".join(write(api)) + "\n"
            for path, (write, api) in languages.items()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
