"""Times the three stackwalkers on dumps of real programs."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness import (
    BREAKPAD_STACKWALK,
    BUILD,
    FAULTWAKE,
    RUST_STACKWALK,
    STACKWALK,
    WORK,
    Cost,
    Job,
    measure,
    output_of,
    report,
)
from inputs import CEPH_OSD, LIBJVM, PYTHON, STORE, symbol_file
from running import WORKLOADS, Program, binaries_of, ceph_osd, java, running

DUMPS = WORK / "dumps"
CACHE = WORK / "walk-cache"

FORMATS = ["--json", "--pipe", "--hybrid", "--human"]


def dump_of(program: Program, with_core: bool = False) -> Path:
    """Dumps the running program, and puts the symbols of all its modules in STORE."""
    dump = DUMPS / f"{program.name}.dmp"
    if not dump.exists():
        with running(program) as pid:
            for binary in binaries_of(pid):
                symbol_file(binary)
            if with_core:
                gcore = ["gcore", "-o", str(dump.with_suffix("")), str(pid)]
                subprocess.run(gcore, capture_output=True, check=True)
                dump.with_suffix(f".{pid}").rename(dump.with_suffix(".core"))
            output_of(FAULTWAKE, "dump", str(pid), "-o", dump)
    return dump


def ours(dump: Path, store: Path, form: str = "--json", first_sight: bool = False) -> Job:
    forget = partial(shutil.rmtree, CACHE, ignore_errors=True) if first_sight else lambda: None
    environment = {"XDG_CACHE_HOME": str(CACHE)}
    return Job([STACKWALK, form, dump, store], environment=environment, before=forget)


def check_same_answers(dump: Path, store: Path) -> None:
    """Both name the same frames, up to each thread's first that the peer had to guess."""
    walks = (json.loads(output_of(w, "--json", dump, store)) for w in (STACKWALK, RUST_STACKWALK))
    for own, peer in zip(*(walk["threads"] for walk in walks), strict=True):
        for frame, peer_frame in zip(own["frames"], peer["frames"], strict=False):
            if peer_frame["trust"] not in ("context", "cfi") or not peer_frame["module"]:
                break
            for key in ("module", "function_offset", "file", "line"):
                assert frame[key] == peer_frame[key], (dump, frame, peer_frame)


def measure_peers(dump: Path, store: Path) -> tuple[Cost, Cost]:
    check_same_answers(dump, store)
    breakpad = measure(Job([BREAKPAD_STACKWALK, "-m", dump, store]))
    rust = measure(Job([RUST_STACKWALK, "--json", dump, store]))
    print(f"  Breakpad: {breakpad}; rust-minidump: {rust}")
    return breakpad, rust


def compare(what: str, job: Job, peers: tuple[Cost, Cost], targets: Sequence[float]) -> None:
    cost = measure(job, budget_seconds=1)
    print(f"  {what}: {cost}")
    for name, peer, target in zip(["Breakpad", "rust-minidump"], peers, targets, strict=False):
        report(f"  speed against {name}", peer.seconds / cost.seconds, target)
    report(
        "  memory against the leaner", min(p.peak_mib for p in peers) / cost.peak_mib, targets[2]
    )


def large(dump: Path, binary: Path) -> None:
    size = symbol_file(binary).stat().st_size

    print(f"{dump.stem}: {binary.name} has {size / 1e6:.0f} MB of symbols")
    peers = measure_peers(dump, STORE)
    compare("at first sight", ours(dump, STORE, first_sight=True), peers, [50, 25, 5])
    for form in FORMATS:
        compare(f"seen before, {form}", ours(dump, STORE, form), peers, [300, 150, 20])
    if (core := dump.with_suffix(".core")).exists():
        what = f"seen before, a core file of {core.stat().st_size / 1e6:.0f} MB"
        compare(what, ours(core, STORE), peers, [300, 150, 20])


def small(dump: Path, store: Path) -> None:
    print(dump.stem)
    peer = min(cost.seconds for cost in measure_peers(dump, store))
    for what, first_sight in [("at first sight", True), ("seen before", False)]:
        cost = measure(ours(dump, store, first_sight=first_sight), budget_seconds=1)
        report(f"{what}: {cost}; against the faster", peer / cost.seconds, 2)


def example_crash() -> tuple[Path, Path]:
    folder = DUMPS / "example"
    shutil.rmtree(folder, ignore_errors=True)
    program = BUILD / "examples/null_pointer"
    subprocess.run([FAULTWAKE, "run", "--database", folder, "--", program], capture_output=True)
    output_of(FAULTWAKE, "dump-syms", program, "--store", folder / "symbols")
    return next(folder.rglob("*.dmp")).rename(folder / "null_pointer.dmp"), folder / "symbols"


def main() -> None:
    DUMPS.mkdir(parents=True, exist_ok=True)
    large(dump_of(java("java", 0)), LIBJVM)
    large(dump_of(ceph_osd(), with_core=True), CEPH_OSD)
    large(dump_of(java("java-2000-threads", 2000)), LIBJVM)
    python = Program("python", [PYTHON, "-B", WORKLOADS / "busy.py", "4"], 2)
    # Its symbols, under 10 MB, are not large: a walk with them is mostly process start-up.
    small(dump_of(python), STORE)
    small(*example_crash())
    if corpus := os.environ.get("FAULTWAKE_CORPUS"):
        for name in ["win-x86-test-app", "mac-amd64-inlines", "win-amd64-firefox"]:
            small(Path(corpus, f"minidumps/dumps/{name}.dmp"), Path(corpus, "minidumps/symbols"))


if __name__ == "__main__":
    main()
