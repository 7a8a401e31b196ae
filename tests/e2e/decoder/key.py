"""A key's cells, and its entries."""
from xxhash import xxh3_64_intdigest as xxh3

from .predictors import Differences, Linear
from .records import require
from .section import unzigzag

TYPES = dict(enumerate("bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 str tag".split(), 1))
WIDTHS = dict(zip(TYPES, (1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 4, 0)))
SELECTED, WHOLE, LISTED = 1, 2, 3
FILL, TILED = 1 << 19, 1 << 20
BLOCK, TILE = 512, 1 << 15


def stage_of(mode):
    return mode >> 16 & 7


class Key:
    """`cells` maps each present slot to its eight levels; those not in use are 0."""

    def __init__(self, name, number, table, keys, seen):
        self.name, self.table, self.keys, self.seen = name, table, keys, seen
        self.type, self.width = TYPES[number], WIDTHS[number]
        self.term = xxh3(name.encode(), number)
        self.mask, self.float = 2**(8 * self.width) - 1, "<f" if self.width == 4 else "<d"
        self.cells, self.strings, self.attributes = {}, [], {}
        self.predictor = Differences(self.width)
        self.stage = None  # of its entry at this step
        self.bounds = None  # that this record states
        table.keys.append(self)

    def predict_with(self, new):
        old = self.predictor
        kept = min(new.order, old.order) if (type(new), new.scale) == (type(old), old.scale) else 1
        if kept < old.order:
            for levels in self.cells.values():
                levels[kept:] = [0] * (8 - kept)
        self.predictor = new

    def restart(self):
        self.predict_with(Differences(self.width))

    def read_predictor(self, section, mode):
        order, scale = (mode >> 8 & 7) + 1, mode >> 11 & 31
        if not mode & 64:
            return Differences(self.width, order, scale)
        require(section.version > 1 and self.type[0] == "f" and not scale, "a key's mode")
        if not mode & 128:
            require((type(self.predictor), self.predictor.order) == (Linear, order), "no weights")
            self.seen["kept weights"] += 1
            return self.predictor
        number = next(section.control)
        source = self.keys[number - 1] if number else None
        if source:
            require(number - 1 in section.sources, "a source that the section does not name")
            require((source.table, source.type) == (self.table, self.type), "an unfit source")
        weights = [section.weight() for _ in range(order + bool(source))]
        return Linear(self.width, order, weights, source, self.seen)

    def ordinal(self, bits):
        top = 1 << 8 * self.width - 1
        bits ^= top if self.type[0] == "u" else top - 1 if self.type[0] == "f" and bits & top else 0
        return (bits ^ top) - top

    def check_bounds(self, before):
        """`before` has the value of each slot before the entry."""
        least, greatest = self.bounds
        require(all(before.get(slot) == value or least <= self.ordinal(value) <= greatest
                    for slot, (value, *_) in self.cells.items()), f"the bounds of {self.name}")
        self.seen["bounds"] += 1

    def sweep(self):
        numbers = {}
        for _, levels in sorted(self.cells.items()):
            levels[0] = numbers.setdefault(levels[0], len(numbers) + 1)
        self.strings = [self.strings[old - 1] for old in numbers]

    def fix(self, section, slots):
        gaps = section.jumps if section.version > 1 else section.slots
        for position in section.positions(gaps) if self.predictor.scale else ():
            levels = self.cells[slots[position]]
            levels[0] = levels[0] + unzigzag(next(section.fixes)) & self.mask
            self.seen[f"{self.type} fix"] += 1

    def toggle(self, section, mode):
        if not mode & 3:
            return
        self.seen["listed toggles" if mode & 2 else "toggles by flip"] += 1
        slots = section.positions() if mode & 2 else self.table.flipped
        arrived = [slot for slot in slots if self.cells.pop(slot, None) is None]
        self.arrive(section, arrived)
        if arrived:
            self.fix(section, arrived)

    def arrive(self, section, slots):
        for slot in slots:
            value = 0 if self.type == "tag" else self.predictor.unscaled(section.fresh_number())
            self.cells[slot] = [value] + [0] * 7
            self.seen[self.type] += 1

    def ranges(self, section, mode):
        """The slots of each tile with its section; or all the slots with the key's own."""
        every = range(len(self.table.rids))
        if not mode & TILED:
            return [(every, section)]
        self.seen["tiled fill" if mode & FILL else "tiled update"] += 1
        return [(every[at:at + TILE], section.tile(at // TILE)) for at in every[::TILE]]

    def fill(self, section, mode):
        require(section.version > 2 and not self.cells, "a fill of a key that has cells")
        self.seen["fill"] += 1
        for every, part in self.ranges(section, mode):
            self.arrive(part, [slot for slot in every if slot in self.table.live])
            self.fix(part, every)

    def updated_slots(self, section, update, every):
        """The slots to update, and those that the positions of fixes count among."""
        if update == WHOLE:
            self.seen["whole update"] += 1
            slots = every
            if section.version > 1:
                used = {slot // BLOCK for slot in self.cells}
                slots = [slot for slot in every if slot // BLOCK in used]
                self.seen["skipped block"] += len(slots) < len(every)
            return slots, every
        if update == LISTED:
            require(section.version > 1, "a key's mode")
            self.seen["listed update"] += 1
            slots = section.positions()
        else:
            self.seen["selected update"] += 1
            slots = self.table.selected
            if section.version > 1:
                members = section.bits(section.members, len(slots))
                self.seen["some members"] += not all(members)
                slots = [slot for slot, member in zip(slots, members) if member]
        return slots, slots

    def update(self, section, mode):
        if update := mode >> 2 & 3:
            for every, part in self.ranges(section, mode):
                self.update_slots(part, *self.updated_slots(part, update, every))

    def update_slots(self, section, slots, counted):
        for slot, nonzero in zip(slots, section.bits(section.nonzero, len(slots))):
            r = unzigzag(next(section.residuals)) if nonzero else 0
            if slot in self.cells:
                self.predictor.update(self.cells[slot], r, slot)
            else:
                require(r == 0, "a residual for an absent cell")
        self.fix(section, counted)
        self.seen.update([f"{self.type} update", self.predictor_name()])
        self.seen[f"{self.type} scale"] += self.predictor.scale > 1

    def predictor_name(self):
        if isinstance(self.predictor, Differences):
            return f"order {self.predictor.order}"
        if not (source := self.predictor.source):
            return f"{self.type} own past"
        require(source.stage != self.stage, "a source of the same stage")
        if source.stage is None:
            return f"{self.type} link to unchanged values"
        return f"{self.type} link to {'new' if source.stage < self.stage else 'old'} values"

    def apply(self, section, mode):
        self.predict_with(self.read_predictor(section, mode))
        if mode & 32:
            self.seen["sweep"] += 1
            self.sweep()
        if mode & 16:
            self.strings += section.strings()
        before = self.bounds and {slot: levels[0] for slot, levels in self.cells.items()}
        acts = (self.fill,) if mode & FILL else (self.update, self.toggle)
        for act in acts if section.version > 1 else reversed(acts):
            act(section, mode)
        if self.bounds:
            self.check_bounds(before)
