"""The shortcuts that append takes for speed change no result."""
import random
import struct
from fractions import Fraction

import pytest

ROWS = 80000  # enough for a file to be surveyed in halves


@pytest.fixture
def append(logctl, tmp_path):
    """Appends a file to run.log, and returns the run and the log as typed CSV lines."""
    def run(text, *options, check=True):
        (tmp_path / "in.csv").write_text(text)
        done = logctl("append", "run.log", "in.csv", *options, check=check)
        return done, logctl("materialize", "run.log", "--typed", check=check).stdout.splitlines()
    return run


def f32(bits):
    return struct.unpack("f", struct.pack("I", bits))[0]


def f32_bits(value):
    return struct.unpack("I", struct.pack("f", value))[0]


def nearest_f32(text):
    """The bits of the float nearest to a decimal, by exact arithmetic."""
    exact, guess = abs(Fraction(text)), f32_bits(abs(float(text)))
    best = min(range(max(guess - 1, 0), guess + 2),
               key=lambda bits: (abs(Fraction(f32(bits)) - exact), bits % 2))
    return best | text.startswith("-") << 31


def test_decimals_of_every_shape_round_correctly(append):
    rng = random.Random(1)
    texts = ["-0.0000000", "0.0000000"]
    for size in range(1, 19):
        for point in list(range(size + 1)) * 8:
            digits = "".join(rng.choices("0123456789", k=size))
            texts.append(rng.choice(["", "-"]) + digits[:point] + "." + digits[point:])
    for _ in range(2000):
        bits = f32_bits(rng.uniform(1, 9000))
        texts.append(f"{(f32(bits) + f32(bits + 1)) / 2:.14f}"[:16])
    assert any(f32_bits(float(text)) != nearest_f32(text) for text in texts), "none rounds twice"
    _, lines = append("t,id,a:f64,b:f32\n" + "".join(f"0,{i},{x},{x}\n"
                                                     for i, x in enumerate(texts)))
    found = [line.split(",")[2:] for line in lines[1:]]
    assert [float(a).hex() for a, _ in found] == [float(text).hex() for text in texts]
    assert [nearest_f32(b) for _, b in found] == [nearest_f32(text) for text in texts]


def test_whole_numbers_of_every_length(append):
    numbers = [int("12345678909876543210"[:size]) for size in range(1, 21)]
    lines = ["tick,rid,a:u64,b:i64"] + [f"{n},{n},{n},{-n // 2}" for n in numbers]
    assert append("\n".join(lines))[1] == lines


def test_one_wrong_character_anywhere_makes_text(append):
    texts = ["123.456789012345"[:i] + wrong + "123.456789012345"[i + 1:]
             for i in range(16) for wrong in "/:*é"]
    names = [f"c{i}" for i in range(len(texts))]
    _, lines = append(f"t,id,{','.join(names)}\n0,1,{','.join(texts)}\n")
    assert lines[0].split(",")[2:] == [name + ":str" for name in names]


@pytest.mark.parametrize("tick", ["/2345", "12:45", "1234567:", "123é"])
def test_one_wrong_character_spoils_a_tick(append, tick):
    said = append(f"t,id,x\n{tick},1,1\n", check=False)[0].stderr
    assert ("looks like a date" if tick == "12:45" else "is not a whole number") in said


def test_a_quote_inside_a_field_is_a_character(append):
    texts = ["a" * size + '"b' for size in range(1, 140)]
    _, lines = append("t,id,s,x\n" + "".join(f"0,{i},{s},1\n" for i, s in enumerate(texts)))
    assert lines[1:] == [f'0,{i},"{s[:-2]}""b",1' for i, s in enumerate(texts)]


@pytest.mark.parametrize("shift", [-1, 0, 1, 2])
def test_halves_that_are_each_in_order_are_sorted(append, shift):
    rows = [f"{int(i < ROWS // 2 + shift)},{100000 + i},1.125\n" for i in range(ROWS)]
    assert append("t,id,x\n" + "".join(rows))[1][1:] == [row.strip() for row in sorted(rows)]


def test_lines_inside_quotes_are_not_surveyed_as_rows(append):
    lookalikes = "0,car,word,s\n" * 1000
    done, lines = append("t,id,x,s\n" + "".join(f'{i},1,2,"{lookalikes}"\n' for i in range(101)))
    assert lines[0] == "tick,rid,x:f64,s:str"
    assert "sorting" not in done.stderr


def test_the_second_half_can_make_rids_strings(append):
    rows = "".join(f"0,{100000 + i},1.125\n" for i in range(ROWS))
    assert append(f"t,id,x\n{rows}1,car,1\n")[1][0] == "tick,rid:str,x:f64"


def test_a_late_fractional_time_is_reported_once_and_before_recording(append):
    rows = "".join(f"{i // 1000},{100000 + i},1.125\n" for i in range(ROWS))
    done, _ = append(f"t,id,x\n{rows}99.5,1,1\n", check=False)
    assert done.stderr.count("is fractional") == 1
    assert f"in.csv:{ROWS + 2}: the time 99.5" in done.stderr
    assert "has no ticks" in done.stderr
