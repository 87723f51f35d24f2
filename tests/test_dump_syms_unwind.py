"""Unwind rules from every kind of table, checked by running the code that they describe."""

import operator
import re

import pytest
import sample_programs as build
from converted import convert, start_of
from programs import run
from symbolizer_check import base_address, instructions

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "@": lambda value, step: value - value % step,
}
STACK_TOP = 0x7000_0000


class Machine:
    """Runs the instructions that build a frame. A register is overwritten once saved."""

    def __init__(self, sp, preserved):
        self.sp = sp
        self.entry = {name: 1000 + n for n, name in enumerate(preserved)}
        self.values = {**self.entry, sp: STACK_TOP}
        self.memory = {}

    def save(self, name, address):
        self.memory[address] = self.values.get(name)
        if name in self.entry and self.values[name] == self.entry[name]:
            self.values[name] = 0

    def evaluate(self, expression, cfa=None):
        stack = []
        for token in expression.split():
            if token in OPERATORS:
                stack[-2:] = [OPERATORS[token](*stack[-2:])]
            elif token == "^":
                stack[-1] = self.memory.get(stack[-1])
            elif token == ".cfa":
                stack.append(cfa)
            else:
                stack.append(self.values[token] if token in self.values else int(token))
        return stack.pop()

    def unwind(self, rules):
        cfa = self.evaluate(rules[".cfa"])
        caller = {name: self.evaluate(rules.get(name, name), cfa) for name in self.entry}
        return cfa, self.evaluate(rules[".ra"], cfa), caller


class Amd64(Machine):
    def __init__(self):
        super().__init__("$rsp", ["$rbx", "$rbp", "$rsi", "$rdi", "$r12", "$r13", "$r14", "$r15"])
        self.memory[STACK_TOP] = 7
        self.expected = (STACK_TOP + 8, 7, self.entry)

    def step(self, text):
        """False where the frame begins to come down, which these tables do not describe."""
        values, text = self.values, re.sub(r"\s+", " ", text.replace("%", "$"))
        if found := re.match(r"pushq (\S+)", text):
            values["$rsp"] -= 8
            self.save(found[1], values["$rsp"])
        elif found := re.match(r"(sub|and)q \$(-?0x\w+), \$rsp", text):
            number = int(found[2], 16)
            values["$rsp"] = (
                values["$rsp"] - number if found[1] == "sub" else values["$rsp"] & number
            )
        elif found := re.match(r"(?:movq \$rsp|leaq (\w*)\(\$rsp\)), \$rbp", text):
            values["$rbp"] = values["$rsp"] + int(found[1] or "0", 16)
        elif re.match(r"(mov|sub)q \$r\w+, \$rsp", text):
            values["$rsp"] -= 4096
        return not re.match(r"popq|retq|addq \S+, \$rsp|(leaq|movq) \S*\$rbp\)?, \$rsp", text)


class Arm64(Machine):
    def __init__(self):
        super().__init__("sp", [f"x{number}" for number in range(19, 30)])
        self.values["x30"] = 7
        self.expected = (STACK_TOP, 7, self.entry)

    def step(self, text):
        values, text = self.values, re.sub(r"\s+", " ", text.split("//")[0].split(";")[0]).strip()
        if found := re.fullmatch(r"(st|ld)[pr] (.*), \[sp(?:, #(\S+))?\](!?)(?:, #(\S+))?", text):
            kind, registers, before, writes_back, after = found.groups()
            address = values["sp"] + int(before or "0", 16)
            for n, name in enumerate(registers.split(", ")):
                if kind == "st":
                    self.save(name, address + 8 * n)
                elif name in values:
                    values[name] = self.memory.get(address + 8 * n)
            values["sp"] = address if writes_back else values["sp"] + int(after or "0", 16)
        elif found := re.fullmatch(
            r"(add|sub|mov) (sp|x29), (sp|x29)(?:, #(\w+))?(, lsl #12)?", text
        ):
            amount = int(found[4] or "0", 16) << (12 if found[5] else 0)
            values[found[2]] = values[found[3]] + (-amount if found[1] == "sub" else amount)
        elif re.match(r"(mov|and|sub) sp,", text):
            values["sp"] -= 4096
        elif text.startswith("bl "):
            values["x30"] = 0
        return not re.match(r"ret|b ", text)


def check_frames(binary, machine_type, at_calls_only=False):
    sym, code, base = convert(binary), instructions(binary), base_address(binary)
    checked = 0
    for function in sym.functions:
        machine = machine_type()
        for offset in function.code if "count_shelf" in function.name else []:
            text = code.get(base + offset)
            if text and (not at_calls_only or re.match(r"callq|bl\s", text)):
                rules = sym.rules(offset)
                assert machine.unwind(rules) == machine.expected, (function.name, text, rules)
                checked += 1
            if text and not machine.step(text):
                break
    assert checked > 75


@pytest.mark.parametrize(
    ("cpu", "flags"),
    [
        ("x86_64", []),
        ("aarch64", []),
        ("aarch64", ["-fno-omit-frame-pointer", "-mbranch-protection=pac-ret"]),
        ("aarch64", ["-fomit-frame-pointer"]),
    ],
)
def test_windows_tables(tmp_path, cpu, flags):
    check_frames(build.pe(tmp_path, cpu, *flags), Amd64 if cpu == "x86_64" else Arm64)


@pytest.mark.parametrize(
    ("arch", "flags"), [("x86_64", []), ("x86_64", ["-fomit-frame-pointer"]), ("arm64", [])]
)
def test_compact_unwind(tmp_path, arch, flags):
    binary = build.macho(tmp_path, arch, *flags)
    check_frames(binary, Amd64 if arch == "x86_64" else Arm64, at_calls_only=True)


@pytest.mark.parametrize(
    ("target", "machine", "flag"),
    [
        ("x86_64-linux-gnu", Amd64, "-fno-asynchronous-unwind-tables"),
        ("aarch64-linux-gnu", Arm64, "-mbranch-protection=pac-ret"),
    ],
)
def test_dwarf_tables(tmp_path, target, machine, flag):
    check_frames(build.cross_elf(tmp_path, target, "-g", flag), machine, at_calls_only=True)


@pytest.mark.parametrize("target", ["armv7-linux-gnueabihf", "thumbv7-linux-gnueabihf"])
def test_arm_index_says_what_debug_frame_says(tmp_path, target):
    binary = build.cross_elf(tmp_path, target, "-g", "-funwind-tables")
    run("llvm-objcopy-19", "--remove-section=.debug_frame", binary, tmp_path / "indexed")
    dwarf, index, base = convert(binary), convert(tmp_path / "indexed"), base_address(binary)
    calls = [at - base for at, text in instructions(binary).items() if re.match(r"blx?\s", text)]
    assert len(calls) > 50
    assert not any(len(rows) > 1 for _, rows in index.unwind)
    assert [index.rules(at) for at in calls] == [dwarf.rules(at) for at in calls]


def test_x86_frame_data(tmp_path):
    binary = build.pe(tmp_path, "i686")
    listing = run("llvm-pdbutil-19", "dump", "--fpo", tmp_path / "shop.pdb").stdout
    rows = re.findall(r"(?m)^(\w{8}) \|" + r" +(\d+) \|" * 6, listing)
    expected = {
        (int(start, 16), *map(int, (size, prologue, parameters, saved, local)))
        for start, size, local, parameters, _, prologue, saved in rows
    }
    text = convert(binary).text
    found = re.findall(r"STACK WIN 4 (\w+) (\w+) (\w+) 0 (\w+) (\w+) (\w+) 0 1 \$T", text)
    assert len(found) > 50
    assert {tuple(int(field, 16) for field in row) for row in found} == expected


def test_chained_interrupt_and_leaf_frames_on_windows(tmp_path):
    source = build.SOURCES / "frames_x64.s"
    run("clang-19", "--target=x86_64-windows-msvc", "-c", source, "-o", "a.o", cwd=tmp_path)
    options = ("/entry:start", "/subsystem:console", "/export:start", "/export:interrupt")
    run("lld-link-19", *options, "a.o", "/out:a.exe", cwd=tmp_path)
    sym = convert(tmp_path / "a.exe", "--extended")
    start, interrupt = start_of(sym, "start"), start_of(sym, "interrupt")
    body = {".cfa": "$rsp 48 +", ".ra": ".cfa -8 + ^", "$rdi": ".cfa -16 + ^", "$rbx": ".cfa 0 + ^"}
    assert sym.rules(start + 10) == body
    assert sym.rules(start + 20) == {**body, "$rsi": ".cfa 8 + ^"}
    assert sym.rules(start + 25) == body
    assert sym.rules(interrupt + 1) == {
        ".cfa": "$rsp 24 +",
        ".ra": ".cfa -8 + ^",
        "$rbp": ".cfa -24 + ^",
        "$rsp": ".cfa 16 + ^",
        ".signal": "1",
    }
    assert sym.rules(interrupt + 6) == {".cfa": "$rsp 8 +", ".ra": ".cfa -8 + ^"}


def test_expressions_signal_frames_and_the_outermost_frame(tmp_path):
    source = build.SOURCES / "frames_elf.s"
    run("clang-19", "--target=x86_64-linux-gnu", "-g", "-c", source, "-o", "a.o", cwd=tmp_path)
    run("ld.lld-19", "-e", "start", "a.o", "-o", "a", cwd=tmp_path)
    standard, extended = convert(tmp_path / "a"), convert(tmp_path / "a", "--extended")
    trampoline = start_of(standard, "trampoline")
    assert standard.frames(trampoline) == [("trampoline", str(source), 16)]
    assert standard.rules(start_of(standard, "start"))[".ra"] == ".undef"

    rules = {".cfa": "$rsp 16 + ^", ".ra": ".cfa -8 + ^"}
    assert standard.rules(trampoline) == {**rules, "$rbx": ".undef"}
    assert extended.rules(trampoline) == {**rules, "$rbx": "dwarf:7700312196 ^", ".signal": "1"}
    # A return address that can't be written must not read as the end of the stack.
    assert standard.rules(trampoline + 1) == {".cfa": ".undef", ".ra": ".cfa", "$rbx": ".undef"}
    assert extended.rules(trampoline + 1)[".ra"] == "dwarf:77003127 ^"
    assert standard.rules(trampoline + 2) == {**rules, ".cfa": "$rsp 8 +", "$rbx": "$rbx"}
    assert standard.rules(trampoline + 3)[".cfa"] == ".undef"
