"""Seeded pairs of logs that nearly agree, written through the shared library, and options to
compare them with. The seed picks the kind of pair, and chance the rest."""
import ctypes as c
import math
import os
import random
import re
import struct

import numpy as np
from conftest import BUILD

KINDS = ["long", "swapped", "extra", "sparse", "pruned", "damaged", "headless", "large", "clash",
         "missing", "equal", "one-sided"]
TYPES = dict(zip("bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 str tag".split(), "?bhiqBHIQfd  "))
FLOATS = [0.0, -0.0, 1.0, 1e-5, 1e-4, 1e7, 123456792.0, 1e15, 1e22, 300.25, 1e-40, 2126451.25,
          math.inf, -math.inf, math.nan, -math.nan]
MARKUP = "</script><img src=x onerror=alert(1)><b id=planted>&amp;"
NAMES = [b"ant", b"caf\xe9", "café".encode(), b"a&b=c%20 #+", MARKUP.encode(), b"17"]
TEXTS = [b"x", b"x ", b"caf\xe9", MARKUP.encode(), b"long " * 20 + b"a", b"long " * 20 + b"b"]
U64 = c.c_uint64


class Options(c.Structure):
    _fields_ = [("size", c.c_size_t), ("buffer_bytes", c.c_size_t), ("flush_ms", c.c_uint32),
                ("keyframe_spacing", c.c_uint32), ("segment_values", U64)]


class Label(c.Structure):
    _fields_ = [("value", c.c_int64), ("name", c.c_char_p)]


class Writer:
    def __init__(self, path, **options):
        self.library = c.CDLL(os.environ.get("LIBLOGCTL", str(BUILD / "liblogctl.so")))
        self.library.logctl_error.restype = c.c_char_p
        self.handle, self.keys, self.tables = c.c_void_p(), {}, {}
        assert self.library.logctl_writer_open(
            bytes(path), c.byref(Options(c.sizeof(Options), **options)), c.byref(self.handle)) == 0

    def __call__(self, name, *args):
        status = getattr(self.library, f"logctl_{name}")(self.handle, *args)
        assert status >= 0, self.library.logctl_error()

    def result(self, name, *args):
        self(name, *args, c.byref(result := U64()))
        return result.value

    def declare(self, table, keys, flags=0, shape=()):
        self.tables[table] = self.result("declare_table", table.encode(), flags)
        if shape:
            self("declare_grid", self.tables[table], (U64 * len(shape))(*shape), len(shape))
        for column, kind in keys.items():
            name = f"{table}.{column}"
            number = self.result("declare_key", name.encode(), list(TYPES).index(kind) + 1)
            self.keys[name] = number, kind

    def set(self, key, rid, value):
        number, kind = self.keys[key]
        if isinstance(rid, bytes):
            rid = self.result("string_rid", rid, c.c_size_t(len(rid)))
        if value is None:
            self("unset", number, U64(rid))
        elif kind == "str":
            self("set_str", number, U64(rid), value, c.c_size_t(len(value)))
        else:
            self("set", number, U64(rid), kind != "tag" and struct.pack(TYPES[kind], value) or None)

    def fill(self, key, values):
        self("set_column", self.keys[key][0], None, values.tobytes(), None, c.c_size_t(values.size))


def any_value(rng, kind):
    if kind in ("f32", "f64"):
        return rng.choice(FLOATS) if rng.random() < .2 else rng.gauss(0, 10.0 ** rng.randint(-6, 9))
    if kind in ("bool", "tag", "str"):
        return rng.choice({"bool": [False, True], "tag": [None, True], "str": TEXTS}[kind])
    bits = int(kind[1:])
    return rng.getrandbits(bits) - (kind[0] == "i") * 2 ** (bits - 1)


class Pair:
    """Writes a.log and b.log. `options` are for the commands that compare them."""

    def __init__(self, seed, logctl):
        self.seed, self.kind = seed, KINDS[seed % len(KINDS)]
        rng, kind = random.Random(seed), self.kind
        self.length = {"long": 3000, "large": 3, "damaged": 400, "headless": 400}.get(kind, 60)
        self.fault = rng.randrange(self.length // 3, self.length // 2 + 1)
        self.start = rng.choice([0, 5, 2 ** 60])
        self.offset = rng.choice([0, 0, 7])
        for side, name in enumerate(["a.log", "b.log"]):
            self.write(logctl.directory / name, side)
        self.options = self.choose_options(rng)
        self.harm(rng, logctl)

    def write(self, path, side):
        is_large, clashes = self.kind == "large", side and self.kind == "clash"
        log = Writer(path) if is_large else Writer(path, keyframe_spacing=2, segment_values=400)
        log.declare("body", {"x": "f32", "y": "f32", "mood": "u8", "blob": "str", "glow": "f32"}
                    | {f"a_{kind}": kind for kind in TYPES})
        labels = (Label * 2)((0, b"CALM"), (1, b"FLEE" if clashes else b"HUNT"))
        log("declare_labels", log.keys["body.mood"][0], labels, c.c_size_t(2))
        log("declare_binary", log.keys["body.blob"][0])
        log("declare_cosmetic", log.keys["body.glow"][0])
        log.declare("shop", {"gold": "f64" if clashes else "f32", "secret": "str"}, flags=1)
        log.declare("heat", {"t": "f64"}, shape=(7, 5) if clashes else (5, 7))
        log.declare("hit", {"fatal": "bool", "force": "f32"}, flags=2)
        log("set_meta", b"note", MARKUP.encode())
        if is_large:
            log.declare("crowd", {"x": "f32", "y": "f32", "wealth": "i64"})
            log.declare("cube", {"t": "f32"}, shape=(80, 80, 80))
        for step in range(self.length):
            is_off = side and step >= self.fault
            phases = ["move", "trade", "move", "fight"]
            phases = {"swapped": ["trade", "move", "move", "fight"],
                      "missing": ["move", "trade", "fight"],
                      "extra": ["tidy"] + phases}.get(self.kind if is_off else "", phases)
            for n, phase in enumerate(phases):
                rng = random.Random(f"{self.seed} {step} {phase} {phases[:n].count(phase)}")
                self.run_phase(log, rng, phase, step, is_off)
                if not is_large and not (side and self.kind == "one-sided"):
                    log("end_phase", phase.encode())
            if is_large:
                self.fill_large(log, step, is_off)
            if not (side and self.kind == "sparse" and step % 3 == 1):
                log("end_tick", U64(self.start + step + side * self.offset))
        log("writer_close")

    def run_phase(self, log, rng, phase, step, is_off):
        """In a long pair, B's slips are few and heal. In any other they pile up."""
        luck = random.Random(f"{self.seed} {step} {phase} slip")
        slips = is_off and self.kind != "equal" and (
            step == self.fault or luck.random() < (.001 if self.kind == "long" else .2))
        if phase == "move":
            for rid in range(12) if step == 0 else rng.sample(range(12), 2):
                log.set("body.x", rid, rng.uniform(300, 300.4))
                log.set("body.y", rid, rng.uniform(-1, 1))
                log.set("body.mood", rid, rng.randrange(3))
                log.set("body.glow", rid, rng.random() + is_off)
                log.set("body.blob", rid, rng.randbytes(3))
                for kind in rng.sample(list(TYPES), len(TYPES) if step == 0 else 2):
                    log.set(f"body.a_{kind}", rid, any_value(rng, kind))
            if rng.random() < .1:
                log("delete", log.tables["body"], U64(rng.randrange(12)))
            if step == self.fault:
                log.set("body.x", 2 ** 64 - 1, 1e4)
            elif step == self.fault + 1:
                log("delete", log.tables["body"], U64(2 ** 64 - 1))
            if slips and self.kind != "long" and step > self.fault:
                kind = luck.choice(list(TYPES))
                log.set(f"body.a_{kind}", luck.randrange(14), any_value(luck, kind))
        elif phase == "trade":
            for name in NAMES if step == 0 else [rng.choice(NAMES)]:
                log.set("shop.gold", name, rng.randrange(1000) / 8)
                log.set("shop.secret", name, rng.choice(TEXTS))
            log.fill("heat.t", np.arange(35.0) * (1 + step % 5) + slips * luck.choice([1e-9, .5])
                     * (np.arange(35) == luck.randrange(35)))
            if slips and self.kind != "long":
                log.set("shop.gold", b"caf\xe9", 2000 * luck.random())
                log.set("shop.secret", luck.choice(NAMES), luck.choice(TEXTS))
        elif phase == "fight":
            for _ in range(rng.randrange(3) + (slips and step > self.fault)):
                rid = log.result("emit", log.tables["hit"], c.c_size_t(1))
                log.set("hit.fatal", rid, rng.random() < .5)
                log.set("hit.force", rid, any_value(rng, "f32"))

    def fill_large(self, log, step, is_off):
        rng = np.random.default_rng([self.seed, step])
        wealth = rng.integers(-2 ** 62, 2 ** 62, 200_000)
        wealth[rng.integers(0, wealth.size, 30)] += is_off * np.arange(1, 31)
        log.fill("crowd.wealth", wealth)
        log.fill("crowd.x", np.arange(wealth.size, dtype="f4") % 500)
        log.fill("crowd.y", np.arange(wealth.size, dtype="f4") // 500)
        log.fill("cube.t", np.arange(80 ** 3, dtype="f4") // 6400 + step)

    def choose_options(self, rng):
        middle = self.start + self.fault
        choices = [["--abs", "1e-6"], ["--rel", "gold=0.9"], ["--ulp", "3"], ["--cosmetic"],
                   ["--ignore", "secret,a_f*"], ["--keys", "body.*,gold,t"], ["--hex"],
                   ["--rids", "1,2,3,4,5,6,17,ant"], ["--from", middle - 1, "--to", middle + 1],
                   ["--to", middle - 1], ["--sort", "error"]]
        is_plain = self.seed < len(KINDS) and self.kind in ("long", "swapped", "pruned", "damaged")
        chosen = [] if is_plain or self.kind == "large" else rng.sample(choices, 2)
        chosen += [["--common-ticks"]] * (self.kind == "sparse" and self.seed % 24 < 12)
        words = [str(word) for option in chosen + [["--offset", self.offset]] * bool(self.offset)
                 for word in option]
        return words if words.count("--to") < 2 else words[words.index("--to", 3):]

    def harm(self, rng, logctl):
        path = logctl.directory / "b.log"
        data = bytearray(path.read_bytes())
        if self.kind in ("headless", "damaged"):
            (logctl.directory / "whole.log").write_bytes(data)
        if self.kind == "pruned":
            logctl("prune", "b.log", "--keep-hashes", "--before",
                   self.start + self.offset + self.fault + 10)
        elif self.kind == "headless":
            data[100:8000] = bytes(7900)
            path.write_bytes(data)
        while self.kind == "damaged" and not re.search(
                r"\d cannot be replayed", logctl("verify", path, check=False).stdout):
            hurt = bytearray(data)
            hurt[rng.randrange(len(data) // 4, len(data) * 3 // 4)] ^= 0xff
            path.write_bytes(hurt)
