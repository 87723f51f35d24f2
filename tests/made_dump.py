"""Writes small minidumps of one crashed thread, for cases that no real dump at hand has."""

import struct
from dataclasses import dataclass, field

WINDOWS, MACOS, LINUX = 2, 0x8101, 0x8201
CODE = 0x401000
STACK = 0x7FFE0000

AMD64_REGISTERS = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"]
AMD64_REGISTERS += [*(f"r{number}" for number in range(8, 16)), "rip"]
ARM64_REGISTERS = [*(f"x{number}" for number in range(31)), "sp", "pc"]
PAGE_PROTECTION = {"---": 0x01, "r--": 0x02, "rw-": 0x04, "r-x": 0x20}


@dataclass
class Dump:
    platform: int = LINUX
    cpu: str = "amd64"
    code: int = 11
    flags: int = 1
    address: int = 0
    parameters: tuple = ()
    instruction: bytes = b""
    registers: dict = field(default_factory=dict)
    stack: bytes = bytes(64)
    threads: int = 1
    # (start, size, "rw-") for each.
    mappings: tuple = ()
    module: str = "/bin/app"
    # (name, base, size) for each.
    unloaded: tuple = ()
    thread_name: str | None = None
    # Other streams, as bytes by type.
    streams: dict = field(default_factory=dict)

    def write(self, path):
        self._file = bytearray(32)
        streams = {**self._process_streams(), **self._module_streams(), **self.streams}
        directory = b"".join(
            struct.pack("<I", kind) + self._location(data) for kind, data in streams.items()
        )
        header = (b"MDMP", 0xA793, len(streams), self._add(directory), 0, 0, 0)
        self._file[:32] = struct.pack("<4sIIIIIQ", *header)
        path.write_bytes(self._file)
        return path

    def _add(self, data):
        self._file += data
        return len(self._file) - len(data)

    def _location(self, data):
        return struct.pack("<II", len(data), self._add(data))

    def _string(self, text):
        data = text.encode("utf-16-le", "surrogatepass")
        return self._add(struct.pack("<I", len(data)) + data + bytes(2))

    def _context(self, sp):
        values = {"rip": CODE, "pc": CODE, "rsp": sp, "sp": sp, **self.registers}
        names = AMD64_REGISTERS if self.cpu == "amd64" else ARM64_REGISTERS
        words = struct.pack(f"<{len(names)}Q", *(values.get(name, 0) for name in names))
        if self.cpu == "amd64":
            return (bytes(48) + struct.pack("<I", 0x10000F) + bytes(68) + words).ljust(1232, b"\0")
        return (struct.pack("<II", 0x400007, 0) + words).ljust(912, b"\0")

    def _process_streams(self):
        starts = [STACK + (number << 20) for number in range(self.threads)]
        contexts = [self._location(self._context(start)) for start in starts]
        stacks = [struct.pack("<Q", start) + self._location(self.stack) for start in starts]
        memory = [*stacks]
        if self.instruction:
            memory.append(struct.pack("<Q", CODE) + self._location(self.instruction))
        parameters = [*self.parameters, *[0] * 15][:15]
        exception = (1, self.code, self.flags & 0xFFFFFFFF, 0, self.address, len(self.parameters))
        system = (9 if self.cpu == "amd64" else 12, 1, 10, self.platform, self._string(""))
        threads = (
            struct.pack("<I20x", 1 + n) + stacks[n] + contexts[n] for n in range(self.threads)
        )
        streams = {
            3: struct.pack("<I", self.threads) + b"".join(threads),
            5: struct.pack("<I", len(memory)) + b"".join(memory),
            6: struct.pack("<I4xIIQQI4x15Q", *exception, *parameters) + contexts[0],
            7: struct.pack("<H4xBxI8xII28x", *system),
        }
        if self.thread_name is not None:
            streams[24] = struct.pack("<IIQ", 1, 1, self._string(self.thread_name))
        if self.mappings and self.platform == WINDOWS:
            streams[16] = struct.pack("<IIQ", 16, 48, len(self.mappings)) + b"".join(
                struct.pack("<QQ8xQII8x", start, start, size, *windows_state(access))
                for start, size, access in self.mappings
            )
        elif self.mappings:
            streams[0x47670009] = "".join(
                f"{start:x}-{start + size:x} {access}p 00000000 00:00 0 \n"
                for start, size, access in self.mappings
            ).encode()
        return streams

    def _module_streams(self):
        record = self._location(b"LEpB" + bytes(range(1, 21)))
        module = struct.pack("<QI8xI52x", 0x400000, 0x10000, self._string(self.module))
        streams = {4: struct.pack("<I", 1) + module + record + bytes(24)}
        if self.unloaded:
            streams[14] = struct.pack("<III", 12, 24, len(self.unloaded)) + b"".join(
                struct.pack("<QI8xI", base, size, self._string(name))
                for name, base, size in self.unloaded
            )
        return streams


def windows_state(access):
    return (0x10000, 1) if access == "free" else (0x1000, PAGE_PROTECTION[access])


DEBUG_ID = "0403020106050807090A0B0C0D0E0F100"


def write_symbols(store, text, name="app"):
    """Gives the dump's module the records in `text`."""
    path = store / name / DEBUG_ID / f"{name}.sym"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"MODULE Linux x86_64 {DEBUG_ID} {name}\n".encode() + text)
    return path
