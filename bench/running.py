"""Starts real programs, for benchmarks that need dumps of them."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from harness import ROOT
from inputs import CEPH_OSD, JAVA_HOME, LIBRARY_FOLDER, REAL

WORKLOADS = ROOT / "bench" / "workloads"


@dataclass(frozen=True)
class Program:
    """A command that runs for at least a minute, in a folder of its own."""

    name: str
    command: Sequence[str | Path]
    start_seconds: float = 0.2
    environment: dict[str, str] = field(default_factory=dict)
    prepare: Sequence[str | Path] = ()


def java(name: str, parked_threads: int) -> Program:
    source = WORKLOADS / "Busy.java"
    command = [JAVA_HOME / "bin/java", "-XX:-UsePerfData", "-Xmx256m", "-Xss256k", source]
    return Program(name, [*map(str, command), str(parked_threads), source], start_seconds=5)


def ceph_osd() -> Program:
    """A storage daemon with all its threads started, waiting for a monitor on loopback."""
    options = (
        "-f -i 0 -c /dev/null --no-mon-config --osd-objectstore memstore --osd-data . "
        "--osd-journal journal --fsid 11111111-1111-1111-1111-111111111111 --log-file /dev/null "
        "--mon-host v2:127.0.0.1:1 --public-addr 127.0.0.1 --cluster-addr 127.0.0.1 --run-dir . "
        "--auth-client-required none --auth-cluster-required none --auth-service-required none "
        "--admin-socket socket --osd-class-dir . --crash-dir . --osd-erasure-code-plugins ,"
    ).split()
    folders = [LIBRARY_FOLDER, f"{LIBRARY_FOLDER}/ceph", LIBRARY_FOLDER.removeprefix("usr/")]
    environment = {"LD_LIBRARY_PATH": ":".join(str(REAL / folder) for folder in folders)}
    command: list[str | Path] = [CEPH_OSD, *options]
    return Program("ceph-osd", command, 2, environment, prepare=[*command, "--mkfs"])


@contextmanager
def running(program: Program, prefix: Sequence[str | Path] = ()) -> Iterator[int]:
    """Gives the process id once the program has had time to start, and ends it afterwards."""
    environment = {**os.environ, **program.environment}
    quiet = subprocess.DEVNULL
    with tempfile.TemporaryDirectory() as folder:
        if program.prepare:
            subprocess.run(program.prepare, cwd=folder, env=environment, stderr=quiet, check=True)
        command = [*prefix, *program.command]
        with subprocess.Popen(
            command, cwd=folder, env=environment, stdin=quiet, stdout=quiet, stderr=quiet
        ) as process:
            try:
                time.sleep(program.start_seconds)
                yield process.pid
            finally:
                process.kill()


@dataclass(frozen=True)
class Mapping:
    start: int
    end: int
    permissions: str
    offset: int
    path: str


def mappings_of(pid: int) -> list[Mapping]:
    found = []
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, permissions, offset, _, _, *path = line.split(maxsplit=5)
        start, end = (int(address, 16) for address in span.split("-"))
        found.append(Mapping(start, end, permissions, int(offset, 16), "".join(path)))
    return found


def binaries_of(pid: int) -> set[Path]:
    return {Path(m.path) for m in mappings_of(pid) if "x" in m.permissions and m.path[:1] == "/"}
