"""Builds one small module for Linux and for Windows, with a dump that stops inside it."""

import json
import re
import struct
import uuid
from dataclasses import dataclass
from pathlib import Path

from made_dump import WINDOWS, Dump
from programs import FAULTWAKE, STACKWALK, run

SOURCE = """\
static inline __attribute__((always_inline)) int peek(volatile int* p) { return *p; }
int total(volatile int* p) { return peek(p) + 1; }
"""
BUILD_ID = bytes(range(1, 21)).hex()
BASE = 0x400000


@dataclass
class Module:
    binary: Path
    debug_file: Path
    text: str
    debug_id: str
    code_id: str
    # Of the first instruction of `total`, which is in `peek`.
    offset: int
    dump: Path


def describe(binary, debug_file, make_dump):
    text = run(FAULTWAKE, "dump-syms", binary, debug_file).stdout
    debug_id, code_id = text.split()[3], re.search(r"INFO CODE_ID (\w+)", text)[1].lower()
    offset = int(re.search(r"FUNC (\w+) \w+ \w+ total", text)[1], 16)
    module = Module(binary, debug_file, text, debug_id, code_id, offset, binary.parent / "c.dmp")
    make_dump(module, {"rip": BASE + offset}).write(module.dump)
    return module


def linux_module(folder, build_id=BUILD_ID):
    """A stripped library, and its debug file under another name."""
    (folder / "shop.c").write_text(SOURCE)
    binary, debug_file = folder / "libshop.so", folder / "apart.debug"
    flags = ["--target=x86_64-linux-gnu", "-fuse-ld=lld", "-g", "-O2", "-shared", "-nostdlib"]
    run("clang-19", *flags, f"-Wl,--build-id=0x{build_id}", "-o", binary, folder / "shop.c")
    run("llvm-objcopy-19", "--only-keep-debug", binary, debug_file)
    run("llvm-objcopy-19", "--strip-all", binary)
    return describe(
        binary, debug_file, lambda _, registers: Dump(module=str(binary), registers=registers)
    )


@dataclass
class WindowsDump(Dump):
    debug_id: str = ""
    code_id: str = ""

    def _module_streams(self):
        record = bytes(8)
        if self.debug_id:
            guid, age = uuid.UUID(self.debug_id[:32]).bytes_le, int(self.debug_id[32:], 16)
            record = self._location(b"RSDS" + guid + struct.pack("<I", age) + b"C:\\o\\Shop.pdb\0")
        time, size = int(self.code_id[:8], 16), int(self.code_id[8:], 16)
        module = struct.pack("<QI4xII52x", BASE, size, time, self._string("C:\\bin\\Shop.dll"))
        return {4: struct.pack("<I", 1) + module + record + bytes(24)}


def windows_module(folder):
    (folder / "shop.c").write_text(SOURCE)
    flags = ["--target=x86_64-pc-windows-msvc", "-gcodeview", "-g", "-O2", "-c"]
    run("clang-19", *flags, "shop.c", "-o", "shop.obj", cwd=folder)
    flags = ["/dll", "/noentry", "/debug", "/export:total", "/pdbaltpath:Shop.pdb"]
    run("lld-link-19", *flags, "/out:Shop.dll", "shop.obj", cwd=folder)
    return describe(
        folder / "Shop.dll",
        folder / "Shop.pdb",
        lambda module, registers: WindowsDump(
            WINDOWS, registers=registers, debug_id=module.debug_id, code_id=module.code_id
        ),
    )


def dump_with_code_id_alone(module, path):
    registers = {"rip": BASE + module.offset}
    return WindowsDump(WINDOWS, registers=registers, code_id=module.code_id).write(path)


def place(path, contents):
    """Writes text, bytes or a copy of a file, with any folders on the way."""
    path.parent.mkdir(parents=True, exist_ok=True)
    contents = contents.read_bytes() if isinstance(contents, Path) else contents
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def calls_in(report):
    """The functions and lines of the first frame in a stackwalker's JSON, innermost first."""
    frame = json.loads(report)["threads"][0]["frames"][0]
    calls = [*(frame["inlines"] or []), frame]
    return [(call["function"] and call["function"].split("(")[0], call["line"]) for call in calls]


def walk(dump, *arguments, stackwalker=STACKWALK):
    return calls_in(run(stackwalker, "--json", dump, *arguments).stdout)


WITH_LINES = [("peek", 1), ("total", 2)]
NAMELESS = [(None, None)]
