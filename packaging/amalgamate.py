"""amalgamate.py OUTPUT: writes the whole library as one C file.

Every source in codec/, store/ and replay/ is taken. The headers come first, once each. What a
source keeps to itself (static functions and variables, types, enumerators) gets that source's
number after its name, and its macros end with it, so two sources may use one name.
"""

import re
import sys
from pathlib import Path
from typing import Iterator, NamedTuple

ROOT = Path(__file__).resolve().parent.parent

# The files of store/os/ that are not for every system. They come last, after all that the system's
# macros could disturb.
SYSTEMS = {
    "unix.h": "!defined(_WIN32)",
    "unix.c": "!defined(_WIN32)",
    "linux.c": "defined(__linux__)",
    "shared_linux.c": "defined(__linux__)",
    "posix.c": "!defined(__linux__) && !defined(_WIN32)",
    "no_pages.c": "!defined(__linux__)",
    "no_shared.c": "!defined(__linux__)",
    "windows.c": "defined(_WIN32)",
}

# The name, the bytes in a vector, and the instructions.
VECTOR_SETS = [(name, int(size), target) for name, size, target in map(
    str.split, (ROOT / "codec/kernels/vector_sets.txt").read_text().splitlines())]

PROLOGUE = """\
/* logctl {version}, as one file. It is generated, so change logctl's own sources instead. */
#if !defined(_GNU_SOURCE)
#define _GNU_SOURCE
#endif
#if defined(__MINGW32__) && !defined(__clang__) && !defined(LOGCTL_UNALIGNED_MOVES)
#error "GCC misaligns vectors here: add -Wa,-muse-unaligned-vector-move -DLOGCTL_UNALIGNED_MOVES"
#endif
#define LOGCTL_VERSION "{version}"
#define XXH_INLINE_ALL
#define ZSTD_STATIC_LINKING_ONLY
#include "logctl.h"
"""

VECTOR_SET = """\
#ifdef HAS_VECTOR_KERNELS
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("{target}"))), apply_to = function)
#pragma clang attribute(__attribute__((min_vector_width({bits}))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("{target},prefer-vector-width={bits}")
#endif
{text}
#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif
"""

# At -O2, GCC leaves most of the kernels' loops scalar.
KERNELS = """\
#ifdef HAS_VECTOR_KERNELS
#include <immintrin.h>
#ifdef _MSC_VER /* there, clang-cl includes only what its command line enables */
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <avx512fintrin.h>
#include <avx512vlintrin.h>
#include <avx512bwintrin.h>
#include <avx512dqintrin.h>
#include <avx512vlbwintrin.h>
#include <avx512vldqintrin.h>
#include <avx512vbmiintrin.h>
#endif
#endif
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#pragma GCC push_options
#pragma GCC optimize("O3", "no-fast-math", "fp-contract=off", "no-trapping-math")
#endif
{text}
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#pragma GCC pop_options
#endif
"""

INCLUDE = re.compile(r'^#include "(.+)".*\n', re.M)
DEFINE = re.compile(r"^#define (\w+)", re.M)
TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|\#include[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'
                       |\w+|->|\S""", re.S | re.X)
DIRECTIVE = re.compile(r"^#(?:\\\n|/\*.*?\*/|[^\n])*", re.M | re.S)
TAG_WORDS = ("struct", "union", "enum")


class Token(NamedTuple):
    text: str
    end: int
    before: str
    after: str
    inside: tuple[str, ...]  # the open brackets; a type's body is named by its keyword


def tokens(text: str) -> Iterator[Token]:
    found = [match for match in TOKEN.finditer(text) if not match[0].startswith(("/*", "//"))]
    words = ["", "", *(match[0] for match in found), ""]
    inside: tuple[str, ...] = ()
    for i, match in enumerate(found):
        earlier, before, word, after = words[i:i + 4]
        if word in (")", "]", "}"):
            inside = inside[:-1]
        yield Token(word, match.end(), before, after, inside)
        if word == "{":
            inside += (next((w for w in (before, earlier) if w in TAG_WORDS), word),)
        elif word in ("(", "["):
            inside += (before if before == "offsetof" else word,)


def private_names(text: str) -> tuple[set[str], set[str]]:
    """The ordinary names and the tags that a source declares for itself, outside its functions."""
    names, tags = set(), set()
    is_private = in_value = False
    for word, _, before, after, inside in tokens(DIRECTIVE.sub("", text)):
        if not inside and word in (";", "{"):
            is_private = is_private and word == "{" and (in_value or before != ")")
            in_value = in_value and word == "{"
        elif not inside and word in ("=", ","):
            in_value = word == "="
        elif not inside and word in ("static", "typedef"):
            is_private = True
        elif not word.isidentifier() or word.startswith("_") or "{" in inside:
            continue
        elif before in TAG_WORDS:
            if after == "{":
                tags.add(word)
        elif inside[-1:] == ("enum",):
            if before in ("{", ","):
                names.add(word)
        elif is_private and not in_value and declares(text, word, before, after, inside):
            names.add(word)
    return names - set(DEFINE.findall(text)), tags


def declares(text: str, word: str, before: str, after: str, inside: tuple[str, ...]) -> bool:
    """Whether a word of a declaration is the name that is declared."""
    if inside:
        return inside == ("(",) and before == "*" and f"(*{word})(" in text
    is_result = after == "(" and f" {word} (*" in text
    return after in ("(", "[", "=", ",", ";") and not is_result


def is_member(token: Token) -> bool:
    if token.before in (".", "->") or (token.inside[-1:], token.before) == (("offsetof",), ","):
        return True
    holders = [bracket for bracket in token.inside if bracket != "("]
    return holders[-1:] in (["struct"], ["union"]) and (
        token.after in (";", ",", "[", ":") or (token.before, token.after) == ("*", ")"))


def isolate(text: str, number: int, shared_tags: set[str]) -> str:
    names, tags = private_names(text)
    pieces, done = [], 0
    for token in tokens(text):
        if (token.text in tags - shared_tags if token.before in TAG_WORDS
                else token.text in names and not is_member(token)):
            pieces += [text[done:token.end], f"__{number}"]
            done = token.end
    macros = dict.fromkeys(DEFINE.findall(text))
    return "".join([*(f'#pragma push_macro("{name}")\n#undef {name}\n' for name in macros),
                    *pieces, text[done:], *(f'#pragma pop_macro("{name}")\n' for name in macros)])


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def section(path: Path, text: str) -> str:
    if path.parent.name == "os" and path.name in SYSTEMS:
        text = f"#if {SYSTEMS[path.name]}\n{text}#endif\n"
    return f"\n/* ==== {path.relative_to(ROOT).as_posix()} */\n{text}"


class Library:
    def __init__(self) -> None:
        self.files = sorted((path for room in ("codec", "store", "replay")
                             for path in (ROOT / room).rglob("*.[ch]")),
                            key=lambda path: (path.name in SYSTEMS, path.as_posix()))
        self.headers: dict[str, str] = {"logctl.h": ""}  # each after those that it includes

    def expand(self, path: Path) -> str:
        """A file's text. Headers with a guard are set aside, and the others put in place."""
        return INCLUDE.sub(lambda match: self.include(match[1]), read(path))

    def include(self, name: str) -> str:
        if name not in self.headers:
            [path] = [path for path in self.files if path.name == name]
            text = self.expand(path).replace("#include <logctl.h>\n", "")
            if not re.search(r"^#ifndef \w+_H$", text, re.M):
                return text
            self.headers[name] = section(path, text)
        return ""

    def text(self) -> str:
        self.include("compiler.h")
        sources = {path: self.expand(path) for path in self.files if path.suffix == ".c"}
        headers = "".join(self.headers.values())
        tags = [token for token in tokens(headers + read(ROOT / "include/logctl.h"))
                if token.before in TAG_WORDS]
        # Those that a header names, and leaves to a source to define.
        shared_tags = {tag.text for tag in tags} - {tag.text for tag in tags if tag.after == "{"}
        numbers = iter(range(1, sys.maxsize))

        def kernel_set(source: str, name: str, more: str = "") -> str:
            names = f'#define KERNEL_SET lc_kernels_{name}\n#define KERNEL_SET_NAME "{name}"\n'
            return isolate(names + more + source, next(numbers), shared_tags)

        def kernels(source: str) -> str:
            return KERNELS.format(text=kernel_set(source, "portable") + "".join(
                VECTOR_SET.format(target=target, bits=8 * size,
                                  text=kernel_set(source, name, f"#define VECTOR_BYTES {size}\n"))
                for name, size, target in VECTOR_SETS))

        version = re.findall(r"^  version: '(.*)',$", read(ROOT / "meson.build"), re.M)[0]
        return PROLOGUE.format(version=version) + headers + "".join(
            section(path, kernels(source) if path.name == "kernels.c"
                    else isolate(source, next(numbers), shared_tags))
            for path, source in sources.items()).replace("#include <logctl.h>\n", "")


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(Library().text(), encoding="utf-8")
