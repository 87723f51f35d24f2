"""Asks gdb for the true frames of a stopped program."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from plain_dump import Registers

DONE = "<<done>>"
# What gdb says of a frame whose rules leave the return address undefined, on x86-64 and on arm64.
NO_CALLER = "Outermost frame: outermost|Register 30 was not saved"
SETTINGS = [
    "set debuginfod enabled off",
    "set debug-file-directory /nonexistent",
    "set auto-load off",
    "set backtrace past-main on",
    "set backtrace past-entry on",
    "set backtrace limit 400",
    "set confirm off",
    "set disable-randomization off",
    "handle SIGSEGV SIGABRT SIGUSR2 stop nopass",
    "handle SIGALRM nostop noprint pass",
]


@dataclass(frozen=True)
class TrueThread:
    registers: Registers
    addresses: list[int]
    # gdb reached the thread's first function, so it guessed nowhere on the way.
    is_whole: bool


class Debugger:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def send(self, command: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{command}\necho \\n{DONE}\\n\n")
        self.process.stdin.flush()

    def receive(self) -> str:
        assert self.process.stdout
        lines = []
        for line in self.process.stdout:
            if DONE in line:
                break
            lines.append(line)
        return "".join(lines)

    def ask(self, command: str) -> str:
        self.send(command)
        return self.receive()

    def threads(self) -> dict[int, TrueThread]:
        """By thread id; the one that stopped comes first."""
        listed = re.findall(
            r"^(?:\(gdb\) )?(\*?) +(\d+) +.*?(?:LWP |process |Thread \d+\.)(\d+)",
            self.ask("info threads"),
            re.MULTILINE,
        )
        found = {}
        for _, number, thread in sorted(listed, key=lambda entry: entry[0] != "*"):
            self.ask(f"thread {number}")
            values = re.findall(r"(\w+) +0x(\w+) ", self.ask("info registers"))
            addresses = re.findall(r"= 0x(\w+)", self.ask("frame apply all -q print/x $pc"))
            found[int(thread)] = TrueThread(
                {name: int(value, 16) for name, value in values},
                [int(address, 16) for address in addresses],
                bool(re.search(NO_CALLER, self.ask("frame apply -1 info frame"))),
            )
        return found


@contextmanager
def debugger() -> Iterator[Debugger]:
    """For programs without debug info: with it, gdb adds frames for inlined and tail calls."""
    command = ["gdb-multiarch", "--quiet", "--nx"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        try:
            gdb = Debugger(process)
            for setting in SETTINGS:
                gdb.ask(setting)
            yield gdb
        finally:
            process.kill()
