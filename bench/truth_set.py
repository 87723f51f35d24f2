"""Builds the truth set: dumps of real programs, stopped at random moments, with gdb's frames."""

import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from debugger import Debugger, debugger
from harness import BUILD, DEPS, FAULTWAKE, ROOT, WORK, output_of
from inputs import LIBJVM
from plain_dump import guest_mappings, plain_dump, read_binary
from running import WORKLOADS, Mapping, Program, ceph_osd, java, mappings_of, running

FOLDER = WORK / "truth"
ARM64 = (DEPS / "real-arm64").resolve()
STOPS = 40
CRASHES = [
    "null_pointer",
    "abort",
    "failed_assert",
    "uncaught_exception",
    "null_function_pointer",
    "second_thread",
]

PERL = (
    "sub work { my %h; $h{sprintf '%x', rand 1e9} .= $_ for 1..2000;"
    " my @s = sort { $a cmp $b } grep { /(a|b)+\\d/ } keys %h;"
    " eval 'sub { my $x = shift; $x + 1 }' }"
)
PERL_IN_HANDLER = "$SIG{ALRM} = sub { work() while 1 }; kill 'ALRM', $$; sleep 9"
SQL = (
    "create table t(a, b); create index i on t(b); insert into t select random(),"
    " printf('%x %f', random(), random()) from generate_series(1, 1e8)"
)
JQ = "range(1e9) | [range(200) | {(tostring): .}] | add | tojson | fromjson | keys | sort | empty"
BASH = (
    "f() { local x=${1//1/22}; a[$(($1 % 99))]=$x; [[ $x =~ 2+3 ]]; }; while :; do f $RANDOM; done"
)


def common_programs(root: Path) -> list[Program]:
    """Those that run on both CPUs."""
    perl = root / "usr/bin/perl"
    return [
        Program("python", [root / "usr/bin/python3.11", "-B", WORKLOADS / "busy.py", "0"]),
        Program("perl", [perl, "-e", f"{PERL} work() while 1"]),
        Program(
            "perl-signal", [perl, "-e", PERL + PERL_IN_HANDLER], 0.2, {"PERL_SIGNALS": "unsafe"}
        ),
        Program("sqlite", [root / "usr/bin/sqlite3", "data.db", SQL]),
        Program("jq", [root / "usr/bin/jq", "-n", JQ]),
        Program("bash", [root / "bin/bash", "-c", BASH]),
        Program("xz", [root / "usr/bin/xz", "-c", *[LIBJVM] * 20]),
    ]


def native_programs() -> list[Program]:
    compiler = output_of("g++", "-print-prog-name=cc1plus").strip()
    includes = [f"-I{ROOT}/src", "-imultiarch", output_of("g++", "-print-multiarch").strip()]
    source = ROOT / "src/cli/command.cc"
    flags = [
        "-quiet",
        "-O2",
        "-std=c++20",
        "-D_GNU_SOURCE",
        '-DFAULTWAKE_VERSION=""',
        "-o",
        "out.s",
    ]
    return [
        *common_programs(Path("/")),
        Program("cc1plus", [compiler, *includes, *flags, source]),
        java("java", 0),
        ceph_osd(),
    ]


class Recorder:
    """Saves each stop that shows a stack not seen before."""

    def __init__(self, gdb: Debugger, cpu: str, name: str) -> None:
        self.gdb, self.cpu, self.name = gdb, cpu, name
        self.seen: set[tuple[int, ...]] = set()
        self.stops = 0

    def record(self, pid: int) -> Path | None:
        threads = self.gdb.threads()
        mappings = guest_mappings(pid, DEPS.resolve()) if self.cpu == "arm64" else mappings_of(pid)
        stacks = {}
        for thread, found in threads.items():
            is_new = tuple(found.addresses) not in self.seen
            if found.is_whole and is_new and not runs_generated_code(found.addresses, mappings):
                self.seen.add(tuple(found.addresses))
                stacks[thread] = found.addresses
        if not stacks:
            return None
        self.stops += 1
        stem = FOLDER / f"{self.cpu}-{self.name}-{self.stops:02}"
        registers = {thread: found.registers for thread, found in threads.items()}
        stem.with_suffix(".plain.dmp").write_bytes(plain_dump(pid, mappings, registers))
        binaries = dict.fromkeys(m.path for m in mappings if read_binary(m.path))
        record = {"stacks": stacks, "binaries": list(binaries)}
        stem.with_suffix(".json").write_text(json.dumps(record))
        return stem

    def record_native(self, pid: int) -> None:
        stem = self.record(pid)
        os.kill(pid, signal.SIGSTOP)
        self.gdb.ask("detach")
        if stem:
            output_of(FAULTWAKE, "dump", str(pid), "-o", stem.with_suffix(".ours.dmp"))


def runs_generated_code(addresses: Sequence[int], mappings: Sequence[Mapping]) -> bool:
    """gdb only guesses at a JIT's frames, so such a stack has no truth to score against."""
    generated = [m for m in mappings if m.permissions == "rwxp" and not m.path]
    return any(m.start <= address < m.end for m in generated for address in addresses)


def sample_native(program: Program, moments: random.Random) -> None:
    with running(program) as pid, debugger() as gdb:
        recorder = Recorder(gdb, "amd64", program.name)
        for _ in range(2 if program.name == "ceph-osd" else STOPS):
            time.sleep(moments.uniform(0, 0.3 if program.name == "cc1plus" else 0.05))
            os.kill(pid, signal.SIGSTOP)
            gdb.ask(f"attach {pid}")
            recorder.record_native(pid)
            os.kill(pid, signal.SIGCONT)


def crash_native(name: str) -> None:
    binary = FOLDER / f"{name}-amd64"
    output_of("strip", "--strip-debug", BUILD / "examples" / name, "-o", binary)
    with debugger() as gdb:
        gdb.ask(f"file {binary}")
        gdb.ask("run </dev/null >/dev/null 2>&1")
        pid = int(re.findall(r"process (\d+)", gdb.ask("info inferiors"))[0])
        Recorder(gdb, "amd64", name).record_native(pid)
        os.kill(pid, signal.SIGKILL)


@contextmanager
def emulated(program: Program) -> Iterator[tuple[int, Debugger]]:
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "gdb")
        # gdb 13 cannot read the signal frames of the default CPU, which has SVE.
        prefix: list[str | Path] = [
            "qemu-aarch64",
            "-cpu",
            "neoverse-n1",
            "-L",
            ARM64,
            "-g",
            socket,
        ]
        with running(program, prefix) as pid, debugger() as gdb:
            for command in [f"set sysroot {ARM64}", f"file {program.command[0]}"]:
                gdb.ask(command)
            gdb.ask(f"target remote {socket}")
            yield pid, gdb


def sample_emulated(program: Program, moments: random.Random) -> None:
    with emulated(program) as (pid, gdb):
        recorder = Recorder(gdb, "arm64", program.name)
        for stop in range(STOPS):
            gdb.send("continue")
            time.sleep(moments.uniform(0.02, 0.1) + (1.5 if stop == 0 else 0))
            os.kill(pid, signal.SIGUSR2)
            gdb.receive()
            recorder.record(pid)


def crash_emulated(name: str) -> None:
    binary = FOLDER / f"{name}-arm64"
    source = ROOT / "examples" / f"{name}.cc"
    subprocess.run(["aarch64-linux-gnu-g++", "-O2", "-std=c++20", source, "-o", binary], check=True)
    with emulated(Program(name, [binary])) as (pid, gdb):
        gdb.ask("continue")
        Recorder(gdb, "arm64", name).record(pid)


def build() -> None:
    """Builds the set once. Remove FOLDER for a new one: no two have the same stacks."""
    if (FOLDER / "complete").exists():
        return
    FOLDER.mkdir(parents=True, exist_ok=True)
    moments = random.Random(1)
    for sample, programs in [
        (sample_native, native_programs()),
        (sample_emulated, common_programs(ARM64)),
    ]:
        for program in programs:
            print(f"  stopping {program.command[0]}", file=sys.stderr, flush=True)
            sample(program, moments)
    for name in CRASHES:
        crash_native(name)
        crash_emulated(name)
    (FOLDER / "complete").touch()
