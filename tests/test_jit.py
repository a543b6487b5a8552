import mmap
import re
import subprocess
import sys
from ctypes import CDLL, addressof, c_char, c_size_t, c_void_p

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from siftline.jit.intrinsics import eight_bytes
from siftline.jit.text import holds_any
from siftline.plugin import byte_class, character, copy, copy_words, find, kernel

STOPS, BLANKS = byte_class(rb"[.!\x80-\xff]"), byte_class(rb"[\0- ]")
PIECES = [b"a", b"a long run of plain words " * 2, b" ", b"  ", b"\n\t", b" " * 40, b".", b"\xff"]
spans = (
    st.lists(st.sampled_from(PIECES))
    .map(b"".join)
    .flatmap(lambda data: st.tuples(st.just(data), *[st.integers(0, len(data))] * 2))
    .map(lambda drawn: (drawn[0], *sorted(drawn[1:])))
)


@kernel
def first_stop(data, at, end):
    return find(data, at, end, STOPS)


@kernel
def words(data, at, end, room):
    out = np.zeros(room, np.uint8)
    return out[: copy_words(data, at, end, BLANKS, out, 0, room)]


@kernel
def code_point(data, at):
    return character(data, at, len(data))


@kernel
def copied(data, at, out):
    return copy(data, at, len(data), out, at), eight_bytes(data, at)


@given(spans)
def test_find_agrees_with_a_regular_expression(span):
    data, at, end = span
    assert first_stop(*span) == re.compile(rb"[.!\x80-\xff]|\Z").search(data, at, end).start()


@given(spans, st.integers(0, 150))
def test_copy_words_agrees_with_a_regular_expression(span, room):
    data, at, end = span
    assert words(*span, room).tobytes() == re.sub(rb"\s+", b" ", data[at:end]).lstrip()[:room]


@given(st.characters(codec="utf-8"))
def test_character_reads_utf_8(sign):
    assert code_point(f"a{sign}b".encode(), 1) == (ord(sign), 1 + len(sign.encode()))


def test_nothing_past_the_end_of_an_array_is_touched():
    def before_a_locked_page():
        memory = mmap.mmap(-1, 2 * mmap.PAGESIZE)
        locked = c_void_p(addressof(c_char.from_buffer(memory)) + mmap.PAGESIZE)
        assert CDLL(None).mprotect(locked, c_size_t(mmap.PAGESIZE), 0) == 0
        return np.frombuffer(memory, np.uint8, 70, mmap.PAGESIZE - 70)

    data, out = before_a_locked_page(), before_a_locked_page()
    data[:] = ord("a")
    for at in range(71):
        out[:] = 0
        assert first_stop(data, at, 70) == 70
        assert copied(data, at, out) == (70, int.from_bytes(data[at : at + 8], "little"))
        assert out.tobytes() == bytes(at) + b"a" * (70 - at)


def test_a_kernel_is_cached_until_what_it_uses_from_another_file_changes(tmp_path):
    (tmp_path / "main.py").write_text(
        "from siftline.plugin import kernel\n"
        "import other\n"
        "from other import FACTOR\n"
        "@kernel\n"
        "def result(number): return FACTOR * other.step(number)\n"
        "print(result(1), len(result.stats.cache_hits))\n"
    )

    def run(factor, added):
        (tmp_path / "numbers_used.py").write_text(f"import numpy\nFACTOR = {factor}\n")
        (tmp_path / "other.py").write_text(
            "from siftline.plugin import inline\n"
            "from numbers_used import FACTOR\n"
            "@inline\n"
            f"def step(number): return number + {added}\n"
        )
        return subprocess.check_output([sys.executable, "-B", "main.py"], cwd=tmp_path).split()

    assert run(10, 1) == [b"20", b"0"]
    assert run(10, 1) == [b"20", b"1"]
    assert run(10, 2) == [b"30", b"0"]
    assert run("numpy.int32(20)", 2) == [b"60", b"0"]
    assert run("numpy.int32(30)", 2) == [b"90", b"0"]
    assert run(20, 2) == [b"60", b"0"]


def test_a_new_kernel_can_call_one_that_came_from_the_cache(tmp_path):
    (tmp_path / "inner.py").write_text(
        "import numpy as np\n"
        "from siftline.plugin import kernel\n"
        "@kernel\n"
        "def count(number): return np.arange(number)\n"
    )
    outer = "kernel(lambda number: count(number).sum())(4)"
    for then, expected in (("", b"0"), (outer, b"1 6")):
        program = f"from inner import *; count(1); print(len(count.stats.cache_hits), {then})"
        assert (
            subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).strip()
            == expected
        )


@given(
    st.lists(st.sampled_from(PIECES)).map(b"".join),
    st.lists(st.sampled_from([*PIECES, b"a.", b"s  ."]), max_size=3),
)
def test_words_are_found_as_python_finds_them(data, words):
    found = holds_any(data, b"".join(word + b"\0" for word in words))
    assert found == any(word in data for word in words)
