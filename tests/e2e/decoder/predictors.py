"""The two predictors. `update` adds a residual to a cell's levels, which are unsigned integers."""
import math
import struct
from ctypes import c_float


def as_float(bits, width):
    return struct.unpack("<f" if width == 4 else "<d", bits.to_bytes(width, "little"))[0]


def as_bits(number, width):
    return int.from_bytes(struct.pack("<f" if width == 4 else "<d", number), "little")


class Differences:
    def __init__(self, width, order=1, scale=0):
        self.width, self.order, self.scale = width, order, scale
        self.mask = 2**(8 * width) - 1

    def scaled(self, bits):
        if not self.scale:
            return bits
        product = as_float(bits, self.width) * 10**(self.scale - 1)
        return round(product) if abs(product) < (2**30 if self.width == 4 else 2**50) else 0

    def unscaled(self, q):
        q &= self.mask
        if not self.scale:
            return q
        signed = int.from_bytes(q.to_bytes(self.width, "little"), "little", signed=True)
        return as_bits(float(signed) / float(10**(self.scale - 1)), self.width)

    def update(self, levels, r, slot):
        for level in range(self.order - 1, 0, -1):
            r = levels[level] = levels[level] + r & self.mask
        levels[0] = self.unscaled(self.scaled(levels[0]) + r)


class Linear:
    """`weights` has one for each level, and then one for `source`, if that is a key."""

    scale = 0

    def __init__(self, width, order, weights, source, seen):
        self.width, self.order, self.source, self.seen = width, order, source, seen
        self.weights = [self.rounded(weight) for weight in weights]
        self.mask, self.name = 2**(8 * width) - 1, f"f{8 * width}"

    def rounded(self, number):
        """A double is so wide that an f32's sum or product is right although rounded twice."""
        return c_float(number).value if self.width == 4 else number

    def unscaled(self, q):
        return q

    def weighted_sum(self, inputs):
        total, *rest = (self.rounded(weight * x)
                        for weight, x in zip(self.weights, inputs, strict=True))
        for product in rest:
            total = self.rounded(total + product)
        return total

    def predict(self, levels, slot):
        inputs = [levels[0], *(levels[0] - back & self.mask for back in levels[1:self.order])]
        inputs += [self.source.cells.get(slot, [0])[0]] if self.source else []
        inputs = [as_float(bits, self.width) for bits in inputs]
        total = self.weighted_sum(inputs)
        if not math.isfinite(total):
            cause = ("a NaN" if any(map(math.isnan, inputs)) else
                     "an infinity" if any(map(math.isinf, inputs)) else "overflow")
            self.seen[f"{self.name} prediction with {cause}"] += 1
            return levels[0]
        if 0 < abs(total) < (2.0**-126 if self.width == 4 else 2.0**-1022):
            self.seen[f"{self.name} subnormal prediction"] += 1
        return as_bits(total, self.width)

    def update(self, levels, r, slot):
        value = self.predict(levels, slot) + r & self.mask
        nearer = [0, *levels[1:self.order - 1]][:self.order - 1]
        levels[:self.order] = [value, *(back + value - levels[0] & self.mask for back in nearer)]
