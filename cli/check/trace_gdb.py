"""gdb runs this to watch a cell's memory in a program that waits for it. The file of events is
named by LOGCTL_EVENTS, and trace_events.h describes it."""
import os
import re
import struct
from typing import Any, Iterator, NamedTuple

import gdb  # type: ignore

SYSTEM_OBJECT = re.compile(r"/(ld-|lib(c|m|mvec|pthread|stdc\+\+|c\+\+|c\+\+abi|gcc_s|gfortran|gomp"
                           r"|omp|std)[.-])[^/]*$")
SYSTEM_SOURCE = re.compile(r"^/usr/(include|lib)/|/include/c\+\+/|/lib/(gcc|clang)/|^/rustc/"
                           r"|/rustlib/")
ALLOCATOR = re.compile(r"(__GI_)?(__libc_)?(malloc|calloc|c?free|memalign|aligned_alloc)$")
MOST_FRAMES = 48

# x86's instructions in AT&T's syntax, where the target is last, and then Arm's.
ONLY_STORES = re.compile(r"(rep )?(v?p?(mask)?mov|v?p?extr|set|stos|fi?st).*\)({%k.})?$"
                         r"|push|call|st[^ ]* .*\[")
MAY_STORE = re.compile(r"(?!cmp[bwlq]? |test|jmp).*\)$|.*xchg|.*\[")


class Place(NamedTuple):
    line: int  # 0 without debug information
    function: str
    file: str


def physical_frames() -> Iterator[Any]:
    frame = gdb.newest_frame()
    for _ in range(MOST_FRAMES):
        if frame is None:
            return
        if frame.type() != gdb.INLINE_FRAME:
            yield frame
        try:
            frame = frame.older()
        except gdb.error:
            return


def places_in(frame: Any) -> Iterator[Place]:
    """The innermost first. The frame has just passed the instruction of interest, and the next may
    belong to another line or inlined function, so gdb's own view of it will not do."""
    address = frame.pc() - 1
    library = gdb.solib_name(address) or ""
    if SYSTEM_OBJECT.search(library):
        return
    found = gdb.find_pc_line(address)
    if found.symtab is None or found.line == 0:
        yield Place(0, frame.name() or "?", library or gdb.current_progspace().filename)
        return
    block = gdb.block_for_pc(address)
    while block is not None and found.symtab is not None:
        if block.function is not None:
            file = os.path.normpath(found.symtab.fullname())
            if not SYSTEM_SOURCE.search(file):
                yield Place(found.line, block.function.name.partition("(")[0], file)
            found = block.function  # the line of an inlined function is that of its call
        block = block.superblock


def last_instruction() -> str:
    """Empty if it is not known. One that repeats may stop before its end."""
    frame = gdb.newest_frame()
    disassemble = frame.architecture().disassemble
    line = gdb.find_pc_line(frame.pc() - 1)
    if line.symtab is None or disassemble(frame.pc())[0]["asm"].startswith("rep "):
        return ""
    text = disassemble(line.pc, frame.pc() - 1)[-1]["asm"]
    return " ".join(text.partition(" #")[0].split())


def number_at(address: int, size: int) -> int:
    try:
        return int.from_bytes(bytes(gdb.selected_inferior().read_memory(address, size)), "little")
    except gdb.MemoryError:
        return 0


def note(event: str, places: list[Place] | None = None) -> None:
    lines = [event, *(f"frame {line} {function}\t{file}" for line, function, file in places or [])]
    with open(os.environ["LOGCTL_EVENTS"], "a", errors="surrogateescape") as events:
        events.write("".join(line.replace("\n", " ") + "\n" for line in lines))


class Watched:
    """One address. Only the first read of each value matters, so later ones do not stop."""

    def __init__(self, index: int, address: int, size: int) -> None:
        self.index, self.address, self.size = index, address, size
        self.value = number_at(address, size)
        self.point: Any = None
        self.arm(gdb.WP_ACCESS)
        note(f"holds {index} {self.value}")

    def arm(self, kind: Any) -> None:
        if self.point is not None:
            self.point.delete()
        integer = {1: "char", 2: "short", 4: "int", 8: "long long"}[self.size]
        self.point = gdb.Breakpoint(f"*({integer} *){self.address}", gdb.BP_WATCHPOINT, kind)

    def hit(self) -> None:
        instruction = last_instruction()
        value = number_at(self.address, self.size)
        reads = bool(instruction) and not ONLY_STORES.match(instruction)
        # Another thread's store may have come at the same moment as this one's read.
        stores = not reads or (value != self.value and MAY_STORE.match(instruction))
        if reads:
            note(f"read {self.index}")
        if stores:
            frames = list(physical_frames())
            names = [frame.name() or "" for frame in frames]
            allocates = any(map(ALLOCATOR.match, names)) and "realloc" not in " ".join(names)
            note(f"store {self.index} {value} {int(allocates)}",
                 [place for frame in frames for place in places_in(frame)])
            self.value = value
        self.arm(gdb.WP_ACCESS if stores else gdb.WP_WRITE)


def recording_call() -> list[Place]:
    frames = list(physical_frames())
    inside = [at for at, frame in enumerate(frames)
              if re.match(r"logctl_(set|replace|end)|lc_trace_|put_(checked|structs|traced)",
                          frame.name() or "")
              or "/liblogctl." in (gdb.solib_name(frame.pc()) or "")]
    return [place for frame in frames[max(inside, default=0) + 1:] for place in places_in(frame)]


def follow(process: int, function: int, watch: int) -> None:
    gdb.execute("set debug-file-directory")  # reading libc's would take longer than all the rest
    gdb.execute(f"attach {process}")
    gdb.execute("set language c")
    gdb.execute("handle all nostop noprint pass")
    inferior = gdb.selected_inferior()
    call = gdb.Breakpoint(f"*{function}")
    stops: list[Any] = []
    gdb.events.stop.connect(lambda event: stops.extend(getattr(event, "breakpoints", [])))
    inferior.write_memory(watch + 5 * 8, b"\1")  # is_attached
    watched: list[Watched] = []
    while True:
        stops.clear()
        gdb.execute("continue", to_string=True)
        if not inferior.pid:
            return
        first, second, size, is_copying, is_done = struct.unpack(
            "5Q", inferior.read_memory(watch, 5 * 8))
        for each in watched:
            if each.point in stops and (not is_copying or number_at(each.address, each.size)
                                        != each.value):
                each.hit()
        if is_done:
            return
        if call in stops:
            note("caller", recording_call())
            for each in watched:
                each.point.delete()
            watched = [Watched(index, address, size) for index, address
                       in enumerate([first, 0 if second == first else second]) if address and size]


def main() -> None:
    with open(os.environ["LOGCTL_EVENTS"]) as events:
        process, function, watch = map(int, events.readline().split()[1:])
    try:
        follow(process, function, watch)
    except gdb.error as error:
        note(f"failed {error}")


main()
