"""Writes a minidump that holds no more than Breakpad's Linux client saves.

`faultwake dump` saves code and unwind tables too, and cannot trace a program under qemu. This gives
the stackwalkers the dumps that other clients send.
"""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from harness import output_of
from running import Mapping, mappings_of

PAGE = 4096
STACK_BYTES = 32 * 1024
CODE_BYTES = 256
AMD64_ORDER = [*"rax rcx rdx rbx rsp rbp rsi rdi".split(), *(f"r{n}" for n in range(8, 16)), "rip"]
ARM64_ORDER = [*(f"x{n}" for n in range(31)), "sp", "pc"]

Registers = dict[str, int]


@dataclass(frozen=True)
class Binary:
    # Clients and converters both name a library by its SONAME.
    name: str
    build_id: bytes
    code_offsets: list[range]


@cache
def read_binary(path: str) -> Binary | None:
    if not Path(path).is_file():
        return None
    with open(path, "rb") as file:
        if file.read(4) != b"\x7fELF":
            return None
    listing = output_of("readelf", "--wide", "--notes", "--dynamic", "--segments", path)
    build_id = re.search(r"Build ID: (\w+)", listing)
    soname = re.search(r"Library soname: \[(.*)\]", listing)
    loads = re.findall(r"LOAD +(\w+) \w+ \w+ (\w+) \w+ R E", listing)
    code = [range(int(at, 16) // PAGE * PAGE, int(at, 16) + int(size, 16)) for at, size in loads]
    name = soname[1] if soname else path
    return Binary(name, bytes.fromhex(build_id[1]), code) if build_id else None


def guest_mappings(pid: int, root: Path) -> list[Mapping]:
    """qemu maps a guest's code without leave to execute it, and its own beside that."""
    found: list[Mapping] = []
    for mapping in mappings_of(pid):
        binary = read_binary(mapping.path) if mapping.path.startswith(str(root)) else None
        if binary and mapping.permissions == "r--p":
            is_first = all(other.path != mapping.path for other in found)
            if is_first and any(mapping.offset in code for code in binary.code_offsets):
                mapping = replace(mapping, permissions="r-xp")
        elif not mapping.path and mapping.permissions == "r--p":  # The signal trampoline.
            mapping = replace(mapping, permissions="r-xp")
        if binary or not mapping.path:
            found.append(mapping)
    return found


class Writer:
    def __init__(self) -> None:
        self.data = bytearray(32)
        self.directory: list[bytes] = []

    def add(self, content: bytes) -> bytes:
        """Appends the content, and gives its location: size, then offset."""
        self.data += bytes(-len(self.data) % 8) + content
        return struct.pack("<II", len(content), len(self.data) - len(content))

    def text(self, text: str) -> bytes:
        encoded = text.encode("utf-16-le")
        return self.add(struct.pack("<I", len(encoded)) + encoded + bytes(2))[4:]

    def stream(self, kind: int, content: bytes) -> None:
        self.directory.append(struct.pack("<I", kind) + self.add(content))

    def list_stream(self, kind: int, entries: Sequence[bytes]) -> None:
        self.stream(kind, struct.pack("<I", len(entries)) + b"".join(entries))

    def finish(self) -> bytes:
        directory = self.add(b"".join(self.directory))[4:]
        self.data[:16] = b"MDMP" + struct.pack("<II", 0xA793, len(self.directory)) + directory
        return bytes(self.data)


def context_of(registers: Registers) -> bytes:
    if "rip" in registers:
        values = struct.pack("<17Q", *(registers[name] for name in AMD64_ORDER))
        return (bytes(48) + struct.pack("<I", 0x10000B) + bytes(68) + values).ljust(1232, b"\0")
    values = struct.pack("<33Q", *(registers[name] for name in ARM64_ORDER))
    return (struct.pack("<II", 0x400007, 0) + values).ljust(912, b"\0")


def module_entries(writer: Writer, mappings: Sequence[Mapping]) -> list[bytes]:
    entries = []
    for path in dict.fromkeys(m.path for m in mappings if "x" in m.permissions):
        binary = read_binary(path)
        if binary is None and path != "[vdso]":
            continue
        own = [m for m in mappings if m.path == path]
        name = writer.text(binary.name if binary else "linux-gate.so")
        record = writer.add(b"LEpB" + (binary.build_id if binary else b"vdso"))
        place = struct.pack("<QIII", own[0].start, own[-1].end - own[0].start, 0, 0)
        entries.append(place + name + bytes(52) + record + bytes(24))
    return entries


def plain_dump(pid: int, mappings: Sequence[Mapping], threads: dict[int, Registers]) -> bytes:
    """The first thread is the one that asked for the dump, so the code at its pc is saved."""
    writer = Writer()
    blocks, entries = [], []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:

        def save(inside: int, start: int, size: int) -> bytes:
            for mapping in mappings:
                if mapping.start <= inside < mapping.end:
                    start = memory.seek(max(start, mapping.start))
                    content = memory.read(min(size, mapping.end - start))
                    blocks.append(struct.pack("<Q", start) + writer.add(content))
                    return blocks[-1]
            return bytes(16)

        for thread, registers in threads.items():
            sp = registers.get("rsp") or registers["sp"]
            stack = save(sp, sp // PAGE * PAGE, STACK_BYTES)
            context = writer.add(context_of(registers))
            entries.append(struct.pack("<I20x", thread) + stack + context)
        first = next(iter(threads.values()))
        pc = first["rip"] if "rip" in first else first["pc"]
        save(pc, pc - CODE_BYTES // 2, CODE_BYTES)

    writer.list_stream(3, entries)
    writer.list_stream(4, module_entries(writer, mappings))
    writer.list_stream(5, blocks)
    system = struct.pack("<H4xBB12xI", 9 if "rip" in first else 12, 1, 0, 0x8201)
    writer.stream(7, (system + writer.text("Linux")).ljust(56, b"\0"))
    lines = (
        f"{m.start:x}-{m.end:x} {m.permissions} {m.offset:08x} 00:00 0 {m.path}\n" for m in mappings
    )
    writer.stream(0x47670009, "".join(lines).encode())
    return writer.finish()
