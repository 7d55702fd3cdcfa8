"""Traces awkward values. Usage: values.py LIBRARY extremes|plain|overrun"""

import ctypes
import struct
import sys
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_uint64


class Value(ctypes.Structure):
    _fields_ = [("bits", c_uint64), ("text", c_char_p)]


lib = ctypes.CDLL(sys.argv[1])
lib.shmtrace_emit.argtypes = [c_int, c_uint32, c_uint64, c_uint64, c_uint64, ctypes.POINTER(Value), c_size_t]


def value_of(each):
    if isinstance(each, bytes):
        return Value(len(each), each)
    return Value(struct.unpack("Q", struct.pack("d", each))[0] if isinstance(each, float) else each)


def define(name, items):
    number = lib.shmtrace_define(b"test", 1, name.encode(), items.encode())
    assert number >= 0, name

    def emit(*args, size=0):
        assert lib.shmtrace_emit(number, 0, size, 1, 0, (Value * len(args))(*map(value_of, args)), len(args)) >= 0

    return emit


a_new = define("A_NEW", "begins a:a, u64 big, i64 small, bool flag, double real, str text, ptr address")
a_retry = define("A_RETRY", "step a:a, u64 big")
a_done = define("A_DONE", "ends a:a, u64 sign, i64 exact, i64 inexact, i32 mixed")
b_new = define("B_NEW", "begins b:b, i64 sign, double exact, double inexact, str mixed")
b_done = define("B_DONE", "ends b:b")
options = (c_char_p * 2)(b"values", b"all")
assert lib.shmtrace_start_sized(options, c_size_t(ctypes.sizeof(options))) == 0

if sys.argv[2] == "extremes":
    a_new(2**64 - 1, -(2**63), 1, float("inf"), b'=1,"\n\xc3\xa9\xff', 2**64 - 8, size=2**64 - 1)
    for _ in range(3000):
        a_retry(5)
    a_done(2**64 - 1, -3, 2**53 + 1, -7)
    a_new(0, 0, 0, 0.25, b"", 0)
if sys.argv[2] == "overrun":
    for _ in range(5000):
        b_new(0, 0.0, 0.0, b"")
        b_done()
b_new(-1, 0.5, 0.5, b"seven")
b_done()
lib.shmtrace_stop()
