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
        require(mode <= (AS_LISTED if section.version > 1 else BY_RID), "a table's mode")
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
        else:
            self.rids += [section.fresh_number() for _ in range(next(section.control))]
        self.flipped, self.selected = section.positions(), section.positions()
        self.live ^= set(self.flipped)
        self.seen["string rids" if self.string_rids else "numeric rids"] += len(self.flipped)
        self.seen["events"] += len(self.flipped) if self.events else 0
