"""A small program's dumps and symbols, for the server's tests."""

import struct
import tempfile
from pathlib import Path

from made_dump import Dump, write_symbols

FUNCTIONS = ["shop::pay(int)", "shop::ship()", "shop::refund()", "main"]
SYMBOLS = (
    "FILE 0 /src/shop.cc\n"
    + "".join(
        f"FUNC {0x1000 + n * 0x100:x} 100 0 {name}\n{0x1000 + n * 0x100:x} 100 {10 + n} 0\n"
        for n, name in enumerate(FUNCTIONS)
    )
    + "STACK CFI INIT 1000 2000 .cfa: $rsp 8 + .ra: .cfa -8 + ^\n"
).encode()


def crash_in(function=0, **options):
    """The bytes of a dump in which `main` called FUNCTIONS[function]."""
    defaults = {
        "address": 0x10,
        "registers": {"rip": 0x401000 + function * 0x100},
        "stack": struct.pack("<QQ", 0x401310, 0),
    }
    with tempfile.NamedTemporaryFile() as file:
        return Dump(**(defaults | options)).write(Path(file.name)).read_bytes()


def symbol_store(folder):
    write_symbols(folder, SYMBOLS)
    return folder
