"""Compares `.sym` text with llvm-symbolizer at a program's instructions."""

import json
import posixpath
import random
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from harness import output_of
from sym_text import Frame, SymText

_RUST_ESCAPES = {"LT": "<", "GT": ">", "RF": "&", "BP": "*", "LP": "(", "RP": ")", "C": ","}


@dataclass
class Comparison:
    total: int = 0
    # Agreeing addresses at which the two chose different names of the same code.
    aliased: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    @property
    def agreement(self) -> float:
        return 1 - self.causes.total() / self.total


def base_address(binary: Path) -> int:
    headers = output_of("llvm-objdump-19", "--private-headers", binary)
    pattern = r"(?:LOAD off +\w+ vaddr|ImageBase|segname __TEXT\s+vmaddr)\s+(?:0x)?([0-9a-f]+)"
    return int(re.findall(pattern, headers)[0], 16)


def instructions(binary: Path) -> dict[int, str]:
    """Those of the main code section by address, without the padding between functions."""
    # A separate debug file has no code, so llvm-objdump must not find one.
    sections = ("--section=.text", "--section=__text", "--debug-file-directory=/dev/null")
    command = ("llvm-objdump-19", "--disassemble", "--no-show-raw-insn", *sections)
    listing = subprocess.run([*command, binary], check=True, capture_output=True, text=True).stdout
    padding = r"(?:cs\s+|data16\s+)*nop|int3|addb|udf|trap|brk|bmi|<unknown>|\.word"
    found = re.findall(rf"(?m)^ *([0-9a-f]+):[ \t]+(?!\s|{padding})(.*)", listing)
    return {int(address, 16): text for address, text in found}


def _unescape_rust(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if code[0] == "u" else _RUST_ESCAPES.get(code, escape[0])


@cache
def _plain(name: str) -> str:
    """A name without what the two tools spell differently."""
    name = re.sub(r"::h[0-9a-f]{16}\b| \(\.[\w.]+\)$|@.*", "", name)
    name = re.sub(r"(\.(cold|part|isra|constprop|lto_priv|llvm|localalias)(\.\d+)?)+$", "", name)
    name = re.sub(r"(?<![^:])_\$", "$", name)
    name = re.sub(r"\$([A-Z]+|u[0-9a-f]+)\$", _unescape_rust, name)
    name = re.sub(r"'(lambda|unnamed)\d*'|\{(lambda|unnamed)(?: type)?|#\d+\}", r"\1\2", name)
    name = re.sub(r"&[\w: *]+ (?=[\w:]+<)", "&", name)  # a template argument's return type
    name = name.replace("`anonymous namespace'", "(anonymous namespace)")
    return name.replace("..", "::").replace(" ", "")


def _same_function(ours: str, theirs: str) -> bool:
    """llvm-symbolizer adds return types. Where DWARF or a PDB has a bare name, we add to it."""
    ours, theirs = _plain(ours), _plain(theirs)
    if ours == theirs or not ours or not theirs:
        return ours == theirs
    has_return_type = "(" in ours and ours in theirs
    return has_return_type or ours.endswith(f"::{theirs}") or ours.startswith(f"{theirs}(")


def _same_place(ours: Frame, theirs: Frame) -> bool:
    # llvm-symbolizer then gives no file, or the symbol table's name for the object file.
    if ours.file in ("", "<name omitted>"):
        return theirs.line == 0
    return ours.line == theirs.line and ours.file == posixpath.normpath(theirs.file)


def _symbolize(described: Path, addresses: list[int], *flags: str) -> list[list[Frame]]:
    answers = subprocess.run(
        ["llvm-symbolizer-19", "--output-style=JSON", "--no-debuginfod", *flags, "-e", described],
        input="".join(f"{address:#x}\n" for address in addresses),
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    return [
        [Frame(f["FunctionName"], f["FileName"], f["Line"]) for f in json.loads(line)["Symbol"]]
        for line in answers.splitlines()
    ]


def _aliases(described: Path) -> dict[str, set[str]]:
    """For each function's symbol, the symbols at the same address."""
    listing = subprocess.run(["llvm-nm-19", "-C", described], capture_output=True, text=True).stdout
    by_address = defaultdict(set)
    for address, name in re.findall(r"(?m)^([0-9a-f]+) [tTwWi] (.*)", listing):
        by_address[address].add(_plain(name))
    aliases: dict[str, set[str]] = defaultdict(set)
    for names in by_address.values():
        for name in names:
            aliases[name] |= names
    return aliases


def _difference(ours: list[Frame], theirs: list[Frame]) -> str | None:
    """All but the outermost function's name."""
    if len(ours) != len(theirs):
        return "inline depth" if ours else "no function"
    if not all(map(_same_place, ours, theirs)):
        return "file or line"
    if not all(
        _same_function(a.function, b.function) for a, b in zip(ours[:-1], theirs, strict=False)
    ):
        return "inlined function's name"
    return None


def compare(sym: SymText, binary: Path, described: Path, count: int) -> Comparison:
    """At `count` random instructions, or at all. `described` has the debug information."""
    every = list(instructions(binary))
    addresses = sorted(random.Random(1).sample(every, min(count, len(every))))
    flags = ["--functions=short"] if binary.with_suffix(".pdb").exists() else []
    aliases = _aliases(described)
    base = base_address(binary)
    result = Comparison(total=len(addresses))
    for address, theirs in zip(addresses, _symbolize(described, addresses, *flags), strict=True):
        ours = sym.frames(address - base) or [Frame("")]
        cause = _difference(ours, theirs)
        if not cause and not _same_function(ours[-1].function, theirs[-1].function):
            others = aliases[_plain(theirs[-1].function)]
            if any(_same_function(ours[-1].function, other) for other in others):
                result.aliased += 1
            else:
                cause = "function's name"
        if cause:
            result.causes[cause] += 1
            result.examples.setdefault(cause, f"{address:#x}: ours {ours}, theirs {theirs}")
    return result
