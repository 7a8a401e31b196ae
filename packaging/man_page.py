#!/usr/bin/env python3
"""Writes logctl's man page to stdout, from what the program given says in its --help."""
import re
import subprocess
import sys
from collections.abc import Iterator


def ask(*arguments: str) -> str:
    return subprocess.check_output([sys.argv[1], *arguments], text=True).strip()


def escape(text: str) -> str:
    """Keeps hyphens and quotes as typed, so that they can be searched for and pasted."""
    glyphs = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}
    return r"\&" + "".join(glyphs.get(character, character) for character in text)


def entry(term: str, meaning: str, indent: int) -> str:
    return f".TP {indent}\n\\fB{escape(term)}\\fR\n{escape(meaning)}"


def options(lines: list[str]) -> Iterator[str]:
    for line in lines:
        # An argument is in capitals, and a meaning starts in lower case or after a gap.
        if option := re.fullmatch(r"((?:-\w, )?--\S+(?: [^a-z ]+(?= ))?) +(.*)", line):
            yield entry(option[1], option[2], 4)
        else:
            yield escape(line)


def examples(lines: list[str]) -> str:
    return "\n".join([".EX", *map(escape, lines), ".EE"])


def paragraphs(text: str) -> list[list[str]]:
    return [[line.strip() for line in block.splitlines()] for block in text.split("\n\n")]


def describe_command(name: str) -> Iterator[str]:
    for lines in paragraphs(ask(name, "--help")):
        if lines[0].startswith("Usage: "):
            yield ".SS " + escape(lines[0].removeprefix("Usage: "))
        elif lines[0] == "Options:":
            yield from options(lines[1:])
        elif lines[0].startswith("Example"):
            yield from (".PP", lines[0], ".RS 2", examples(lines[1:]), ".RE")
        else:
            yield from (".PP", *map(escape, lines))


def page() -> Iterator[str]:
    overview = ask("--help")
    usage, description, *blocks = paragraphs(overview)
    lists = {lines[0]: lines[1:] for lines in blocks}
    commands = dict(line.split(maxsplit=1) for line in lists["Commands:"])

    yield f'.TH LOGCTL 1 "" "{ask("--version")}" "User Commands"'
    yield from (".nh", ".ad l")
    yield from (".SH NAME", r"logctl \- record, replay and compare simulation runs")
    yield from (".SH SYNOPSIS", escape(usage[0].removeprefix("Usage: ")))
    yield from (".br", escape("logctl [COMMAND] --help"), ".br", escape("logctl --version"))
    yield from (".SH DESCRIPTION", *map(escape, description), ".PP", ".PD 0")
    yield from (entry(name, summary, 14) for name, summary in commands.items())
    yield from (".PD", ".SH COMMANDS")
    for name in commands:
        yield from describe_command(name)
    yield from (".SH EXIT STATUS", escape(overview.split("Exit status: ")[1]))
    yield from (".SH EXAMPLES", examples(lists["Examples:"]))
    yield from (".SH SEE ALSO", "The manual in the docs directory of the source, and", "<logctl.h>")
    yield "for the C library."


print("\n".join(page()))
