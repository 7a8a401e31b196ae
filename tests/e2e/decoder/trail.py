"""Section 0 by itself: a record of the trail, or a segment's notes of its keys."""
from collections import Counter, namedtuple
from itertools import accumulate, count, islice

from .records import KEY_NOTES, require
from .section import Section

HIGH = 2**18

# `steps` has a phase's number plus 1, and the hashes that are not 0 by key number, for each step.
# They have 16 bits inside a tick, and 32 at its end.
Noted = namedtuple("Noted", "tick hash steps")


def read_trail(record, seen):
    seen["key notes"] += bool(record.flags & KEY_NOTES)
    lists = Section(record.sections[0], record.version, 8, seen)
    notes = list(zip(accumulate(lists.slots), lists.lengths, lists.jumps))[::-1]
    codes, steps, hashes, tick = lists.control, count(1), {}, record.first - 1
    for _ in range(record.tick_count):
        tick += 1 + next(lists.fresh)
        passed, goes_on = [], True
        while goes_on:
            step, (phase, goes_on) = next(steps), divmod(next(codes, 0), 2)
            while notes and notes[-1][0] <= step:
                _, section, hashes[section] = notes.pop()
            known = Counter()
            for section, value in hashes.items():
                if section % 2 == 0 and not (goes_on and section >= HIGH):
                    known[section % HIGH // 2 - 1] += value << 16 * (section // HIGH)
            passed.append((phase, dict(+known)))
        yield Noted(tick, int.from_bytes(bytes(islice(lists.text, 8)), "little"),
                    passed if record.flags & KEY_NOTES else None)
    require(tick == record.last, "the trail's last tick")
