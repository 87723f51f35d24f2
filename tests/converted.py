"""What the tests of dump-syms share."""

import re
import struct

from programs import FAULTWAKE, run
from sym_text import SymText


def convert(*arguments):
    """Converts files that must give no warning."""
    done = run(FAULTWAKE, "dump-syms", *arguments)
    assert done.stderr == ""
    return SymText(done.stdout)


def convert_with_warning(*arguments):
    done = run(FAULTWAKE, "dump-syms", *arguments)
    return SymText(done.stdout), done.stderr


def records(sym):
    """The text without the ids, which change with any change to the file."""
    return re.sub(r"(?m)^(MODULE|INFO) .*\n", "", sym.text)


def names(sym):
    return {function.name for function in sym.functions}


def start_of(sym, name):
    return next(function.code.start for function in sym.functions if function.name == name)


def section_span(path, name):
    """Where an ELF file stores a section, as (offset, size)."""
    table = run("readelf", "--sections", "--wide", path).stdout
    offset, size = re.search(rf"{re.escape(name)} +\w+ +\w+ (\w+) (\w+)", table).groups()
    return int(offset, 16), int(size, 16)


def patched(path, offset, data):
    """A copy of the file with some bytes replaced."""
    contents = bytearray(path.read_bytes())
    contents[offset : offset + len(data)] = data
    copy = path.with_name(f"patched-{path.name}")
    copy.write_bytes(contents)
    return copy


def u32(number):
    return struct.pack("<I", number)
