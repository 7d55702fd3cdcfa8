#!/usr/bin/env python3
"""Writes a trace.dat of version 6 with made-up block requests, and FILE.txt as the kernel would print it.

Each request is inserted and issued on CPU 0, and completes in an interrupt on CPU 2. CPU 1 is idle.
"""

import argparse
import struct
from collections.abc import Iterator

PAGE = 4096
CPUS = 3
COMMON = [
    ("unsigned short common_type", "H"),
    ("unsigned char common_flags", "B"),
    ("unsigned char common_preempt_count", "B"),
    ("int common_pid", "i"),
]
REQUEST = [("dev_t dev", "I"), ("unsigned int nr_sector", "I"), ("sector_t sector", "Q"), ("char rwbs[8]", "8s")]
TASK = [("char {}_comm[16]", "16s"), ("pid_t {}_pid", "i")]
# Each has its fields and its print format. Its id is its place here, from 1.
EVENTS: dict[str, tuple[list[tuple[str, str]], str]] = {
    "block_rq_insert": (REQUEST, '"%s %llu + %u", REC->rwbs, REC->sector, REC->nr_sector'),
    "block_rq_issue": (REQUEST, '"%s %llu + %u", REC->rwbs, REC->sector, REC->nr_sector'),
    "block_rq_complete": (REQUEST, '"%s %llu + %u", REC->rwbs, REC->sector, REC->nr_sector'),
    "ipi_entry": ([("const char * reason", "Q")], '"(%s)", REC->reason'),
    "ipi_exit": ([("const char * reason", "Q")], '"(%s)", REC->reason'),
    "sched_switch": (
        [(name.format("prev"), code) for name, code in TASK]
        + [("long prev_state", "q")]
        + [(name.format("next"), code) for name, code in TASK],
        '"%s %s", REC->prev_state ? __print_flags(REC->prev_state, "|", { 0x1, "S" }, { 0x2, "D" }) : "R", '
        "REC->next_comm",
    ),
}
REASON = 0xFFFF800011223344
Event = tuple[int, int, int, str, tuple[int | bytes, ...], str]  # Time, CPU, task, name, values and text.


def events(requests: int, start: int) -> Iterator[Event]:
    for index in range(requests):
        time = start + 100_000 * index
        values = (8 << 20 | 16, 8, 64 * index, b"WS")
        text = f"dev=8,16 nr_sector=8 sector={64 * index} rwbs=WS"
        switch = "prev_comm=fio prev_pid=77 prev_state=D next_comm=swapper/0 next_pid=0"
        yield time, 0, 77, "block_rq_insert", values, text
        yield time + 2000, 0, 77, "block_rq_issue", values, text
        yield time + 3000, 0, 77, "sched_switch", (b"fio", 77, 2, b"swapper/0", 0), switch
        yield time + 50_000, 2, 88, "ipi_entry", (REASON,), "(Function call interrupts)"
        yield time + 60_000, 2, 88, "block_rq_complete", values, text
        yield time + 70_000, 2, 88, "ipi_exit", (REASON,), "(Function call interrupts)"


class Writer:
    def __init__(self, order: str) -> None:
        self.order = order
        self.ids = {name: number for number, name in enumerate(EVENTS, 1)}
        self.layouts = {
            name: struct.Struct(order + "".join(code for _, code in COMMON + fields))
            for name, (fields, _) in EVENTS.items()
        }

    def pack(self, codes: str, *values: int) -> bytes:
        return struct.pack(self.order + codes, *values)

    def sized(self, code: str, text: str) -> bytes:
        return self.pack(code, len(text)) + text.encode()

    def format_of(self, name: str) -> str:
        fields, printed = EVENTS[name]
        text = f"name: {name}\nID: {self.ids[name]}\nformat:\n"
        offset = 0
        for index, (field, code) in enumerate(COMMON + fields):
            size = struct.calcsize(code)
            text += "\n" if index == len(COMMON) else ""
            text += f"\tfield:{field};\toffset:{offset};\tsize:{size};\tsigned:{int(code in 'iq')};\n"
            offset += size
        return f"{text}\nprint fmt: {printed}\n"

    def pages(self, own: list[Event], lost: int) -> bytes:
        """With `lost`, the second page says that so many events are missing before it."""
        pages = []
        index = 0
        while index < len(own):
            first = previous = own[index][0]
            data = bytearray()
            while index < len(own) and len(data) < PAGE - 128:
                time, _, task, name, values, _ = own[index]
                body = self.layouts[name].pack(self.ids[name], 0, 0, task, *values)
                words, delta = len(body) // 4, time - previous
                data += self.pack("I", words | delta << 5 if self.order == "<" else words << 27 | delta) + body
                previous = time
                index += 1
            flags = 3 << 30 if lost and len(pages) == 1 else 0
            pages.append((self.pack("QQ", first, len(data) | flags) + data + self.pack("Q", lost)).ljust(PAGE, b"\0"))
        return b"".join(pages)

    def buffer(self, offset: int, own: list[Event], clock: str, lost: int) -> bytes:
        clocks = self.sized("Q", f"counter [{clock}] global\n")
        head = b"flyrecord\0"
        start = -(-(offset + len(head) + 16 * CPUS + len(clocks)) // PAGE) * PAGE
        data = b""
        for cpu in range(CPUS):
            pages = self.pages([event for event in own if event[1] == cpu], lost if cpu == 2 else 0)
            head += self.pack("QQ", start + len(data), len(pages))
            data += pages
        return (head + clocks).ljust(start - offset, b"\0") + data

    def file(self, top: list[Event], instance: list[Event], clock: str, lost: int) -> bytes:
        page_format = (
            "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
            "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
            "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
            "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n"
        )
        out = b"\x17\x08\x44tracing6\0" + bytes([self.order == ">", 8]) + self.pack("I", PAGE)
        out += b"header_page\0" + self.sized("Q", page_format) + b"header_event\0" + self.sized("Q", "#\n")
        out += self.pack("II", 0, 1) + b"made_up\0" + self.pack("I", len(EVENTS))
        out += b"".join(self.sized("Q", self.format_of(name)) for name in EVENTS)
        out += self.sized("I", "") + self.sized("I", f'{REASON:#x} : "Function call interrupts"\n')
        out += self.sized("Q", "77 fio\n88 poller\n") + self.pack("I", CPUS) + b"options  \0" + self.pack("HI", 4, 0)
        link = len(out) + 6
        out += (self.pack("HIQ", 3, 13, 0) + b"mine\0" if instance else b"") + self.pack("H", 0)
        out += self.buffer(len(out), top, clock, lost)
        if not instance:
            return out
        return out[:link] + self.pack("Q", len(out)) + out[link + 8 :] + self.buffer(len(out), instance, clock, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--clock", default="local")
    parser.add_argument("--start", type=int, default=5_000_000_000)
    parser.add_argument("--lost", type=int, default=0, help="events that CPU 2 lost after its first page")
    parser.add_argument("--big-endian", action="store_true")
    parser.add_argument("--instance", action="store_true", help="put the issues into a buffer of their own")
    args = parser.parse_args()
    every = list(events(args.requests, args.start))
    apart = "block_rq_issue" if args.instance else ""
    top, instance = ([event for event in every if (event[3] == apart) == wanted] for wanted in (False, True))
    with open(args.file, "wb") as out:
        out.write(Writer(">" if args.big_endian else "<").file(top, instance, args.clock, args.lost))
    with open(args.file + ".txt", "w", encoding="ascii") as text_out:
        for time, cpu, task, name, _, text in every:
            stamp = f"{time // 10**9}.{time % 10**9:09}"
            text_out.write(f"{'fio' if task == 77 else 'poller':>16}-{task} [{cpu:03}] {stamp}: {name}: {text}\n")


if __name__ == "__main__":
    main()
