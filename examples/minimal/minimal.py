"""Traces from Python with ctypes alone. Any language that can call C does the same.

Run: shmtrace_record -f run.trace -- python3 minimal.py
"""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint32, c_uint64


class Value(ctypes.Structure):
    """A number, or a string with its length in `bits`."""

    _fields_ = [("bits", c_uint64), ("text", c_char_p)]


lib = ctypes.CDLL("libshmtrace.so.1")
lib.shmtrace_error.restype = c_char_p
lib.shmtrace_emit.argtypes = [c_int, c_uint32, *[c_uint64] * 3, POINTER(Value), c_size_t]


def checked(result: int) -> int:
    if result < 0:
        raise OSError(-result, lib.shmtrace_error().decode())
    return result


def emit(tracepoint: int, object_id: int, *args: int | bytes) -> None:
    if lib.shmtrace_is_on(tracepoint):
        values = [Value(len(arg), arg) if isinstance(arg, bytes) else Value(arg) for arg in args]
        array = (Value * len(values))(*values)
        if lib.shmtrace_emit(tracepoint, 0, 0, object_id, 0, array, len(values)) < 0:
            raise TypeError("the tracepoint has another number of arguments")


get_new = checked(lib.shmtrace_define(b"kv", 1, b"GET_NEW", b"begins get:g, str key"))
get_done = checked(lib.shmtrace_define(b"kv", 1, b"GET_DONE", b"ends get:g, i32 status"))

options = (c_char_p * 2)(b"minimal", b"kv")  # The first two options: the name, and what to enable.
checked(lib.shmtrace_start_sized(options, c_size_t(ctypes.sizeof(options))))
for request, key in enumerate([b"user:17", b"user:18"]):
    emit(get_new, request, key)
    emit(get_done, request, -2 * request)
lib.shmtrace_stop()
