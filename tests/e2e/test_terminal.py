"""What commands do with their standard streams: text on a terminal, and streams that are closed."""
import os
import pty
import re
import subprocess
import tty

import pytest

# An escape sequence, a bell, a C1 control as a character and as a bare byte, and bidi controls.
NASTY = b"q\x1b]0;x\x07" + "\x9b\u202e\u2066\u061c".encode() + b"\x9bz"
SHOWN = r"q\u001b]0;x\u0007\u009b\u202e\u2066\u061c\udc9bz"
NAME = os.fsdecode(NASTY)
ROWS = b"t,id,%b,x\n0,%b,%b,1\n1,%b,%b,2\n" % ((NASTY,) * 5)
TEXT = "t,id,x\n0,1,5\n1,1,6\n"


@pytest.fixture
def on_terminal(logctl, tmp_path):
    (tmp_path / "a.csv").write_bytes(ROWS)
    (tmp_path / "b.csv").write_bytes(ROWS.replace(NASTY + b",2", NASTY + b"!,3"))
    (tmp_path / "bad.csv").write_bytes(b"t,id,x:i8\n0,1,%b\n" % NASTY)
    for log, source in [(NAME + ".log", "a.csv"), ("b.log", "b.csv")]:
        logctl("append", log, source, "--table", NAME, "--meta", f"{NAME}={log}", text=False)

    def run(*command):
        master, terminal = pty.openpty()
        tty.setraw(terminal)
        shown = b""
        with subprocess.Popen([logctl.path, *command], cwd=tmp_path, stdout=terminal,
                              stderr=terminal, env=os.environ | {"NO_COLOR": "1"}), \
                open(master, "rb", buffering=0) as screen:
            os.close(terminal)
            try:
                while more := screen.read(65536):
                    shown += more
            except OSError:  # Linux gives EIO once the command has closed its side
                pass
        return re.sub(r"\r[^\r\n]*?\x1b\[K", "", shown.decode())  # without the progress line
    return run


@pytest.mark.parametrize("command", [
    "append new.log a.csv", "append new.log a.csv --dry-run --table NAME",
    "append new.log bad.csv", "append new.log NAME", "NAME", "info NAME", "info b.log --NAME",
    "info NAME.log", "info NAME.log --json", "materialize b.log", "materialize b.log --typed",
    "materialize b.log --spreadsheet", "materialize b.log --table other",
    "materialize b.log --format triples", "materialize b.log --format jsonl",
    "materialize b.log --format table", "history b.log --rid NAME",
    "history b.log --rid NAME --json", "plot b.log", "plot b.log -o -", "plot b.log --json",
    "bisect NAME.log b.log", "bisect NAME.log b.log --json", "bisect NAME.log b.log b.log",
    "diff NAME.log b.log", "diff NAME.log b.log --json", "diff NAME.log b.log --html -",
    "truncate NAME.log --after 0", "salvage b.log -o NAME"])
def test_names_and_values_reach_a_terminal_escaped(on_terminal, command):
    shown = on_terminal(*[word.replace("NAME", NAME) for word in command.split()])
    assert SHOWN in shown
    assert not re.search("[\0-\x09\x0b-\x1f\x7f-\x9f\u061c\u202a-\u202e\u2066-\u2069]", shown)


def test_a_table_on_a_terminal_stays_aligned(on_terminal):
    lines = on_terminal("materialize", "b.log", "--format", "table", "--at", "0").splitlines()
    assert len(lines) == 2 and len(lines[0]) == len(lines[1])


def test_pipes_and_files_keep_their_bytes(on_terminal, logctl, tmp_path):
    csv = b"tick,rid,\"%b\",x\n0,\"%b\",\"%b\",1\n" % ((NASTY,) * 3)
    assert logctl("materialize", "b.log", "--at", 0, text=False).stdout == csv
    on_terminal("materialize", "b.log", "--at", "0", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == csv
    assert "\u202e" in logctl("materialize", "b.log", "--format", "jsonl").stdout


def closing(*descriptors):
    return lambda: [os.close(fd) for fd in descriptors]


@pytest.mark.parametrize("closed", [(0,), (1,), (2,), (1, 2), (0, 1, 2)])
def test_closed_streams_harm_no_file(logctl, tmp_path, closed):
    logctl("append", "run.log", input=TEXT)
    (tmp_path / "more.csv").write_text("t,id,x\n3,1,8\n2,1,7\n")
    logctl("append", "run.log", "more.csv", preexec_fn=closing(*closed))
    logctl("verify", "run.log")
    # A column named tick causes a note while the output file is open.
    logctl("append", "run.log", "--tick-column", "t", input="t,id,x,tick\n4,1,9,1\n")
    logctl("materialize", "run.log", "-o", "out.jsonl", preexec_fn=closing(*closed))
    assert (tmp_path / "out.jsonl").read_text() == logctl(
        "materialize", "run.log", "--format", "jsonl").stdout


def test_no_file_takes_the_number_of_a_closed_stream(logctl, tmp_path):
    os.mkfifo(tmp_path / "in")
    append = subprocess.Popen([logctl.path, "append", "run.log", "in"], cwd=tmp_path,
                              preexec_fn=closing(0, 1, 2))
    with append, open(tmp_path / "in", "w") as pipe:
        held = [os.readlink(f"/proc/{append.pid}/fd/{fd}") for fd in range(3)]
        pipe.write(TEXT)
    assert append.returncode == 0
    assert not [path for path in held if str(tmp_path) in path]


def test_using_a_closed_stream_is_still_an_error(logctl):
    logctl("append", "run.log", input=TEXT)
    for command, fd in [("materialize", 1), ("dump", 1), ("append", 0)]:
        done = logctl(command, "run.log", check=False, preexec_fn=closing(fd))
        assert done.returncode == 2 and "Bad file descriptor" in done.stderr
