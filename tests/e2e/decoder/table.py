"""A table's slots, and its entries."""
from .records import require
from .section import unzigzag

BY_RID, BY_SLOT, AS_LISTED = 1, 2, 3


class Table:
    def __init__(self, name, flags, seen):
        self.name, self.string_rids, self.events, self.seen = name, flags & 1, flags & 2, seen
        self.rids, self.live, self.keys, self.attributes = [], set(), [], {}
        self.flipped = self.selected = ()

    def compact(self, order):
        require(sorted(order) == sorted(self.live), "an order that is not of the live slots")
        self.rids, self.live = [self.rids[slot] for slot in order], set(range(len(order)))
        for key in self.keys:
            key.cells = {new: key.cells[old] for new, old in enumerate(order) if old in key.cells}

    def compact_by_rid(self):
        self.compact(sorted(self.live, key=self.rids.__getitem__))

    def apply(self, section, mode):
        require(mode <= (BY_RID, AS_LISTED, 15)[section.version - 1], "a table's mode")
        mode, is_run, all_live = mode & 3, mode & 4, mode & 8
        if mode == BY_RID:
            self.seen["compaction by rid"] += 1
            self.compact_by_rid()
        elif mode == BY_SLOT:
            self.seen["compaction by slot"] += 1
            self.compact(sorted(self.live))
        elif mode == AS_LISTED:
            self.seen["compaction as listed"] += 1
            order = [0]
            for _ in range(next(section.control)):
                order.append(order[-1] + unzigzag(next(section.jumps)) & 2**32 - 1)
            self.compact(order[1:])
        if self.string_rids:
            self.rids += section.strings()
        elif (count := next(section.control)) and is_run:
            self.seen["run of rids"] += 1
            first = section.fresh_number()
            self.rids += (rid % 2**64 for rid in range(first, first + count))
        else:
            self.rids += [section.fresh_number() for _ in range(count)]
        if section.version > 2 and (mode or self.rids != list(range(len(self.rids)))):
            require(section.sources, "slots that are not their rids, with no word of it")
        if all_live:
            self.seen["all live"] += 1
            self.live = set(range(len(self.rids)))
        self.flipped, self.selected = section.positions(), section.positions()
        self.live ^= set(self.flipped)
        self.seen["string rids" if self.string_rids else "numeric rids"] += len(self.live)
        self.seen["events"] += len(self.live) if self.events else 0
