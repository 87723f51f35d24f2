"""Debug information to `.sym` text, beside Breakpad's and Mozilla's dump_syms.

Each tool reads Debian's compressed files, and writes functions, lines, inlined calls and unwind
rules to a file.
"""

from pathlib import Path

import inputs
from harness import BREAKPAD_DUMP_SYMS, FAULTWAKE, MOZILLA_DUMP_SYMS, WORK, Job, measure, report

FOLDER = WORK / "convert"


def run_beside_peers(binary: Path) -> None:
    debug = inputs.debug_file(binary)
    # Breakpad aborts on ceph-osd's inlined calls, so there it does less work than the others.
    inlines = [] if binary == inputs.CEPH_OSD else ["-d"]
    commands: dict[str, list[str | Path]] = {
        "Faultwake": [FAULTWAKE, "dump-syms", binary, debug],
        "Mozilla": [MOZILLA_DUMP_SYMS, "--inlines", binary, debug],
        # Breakpad refuses libjvm's debug link, whose checksum is stale, so it gets the debug file
        # alone. That spares it the unwind rules.
        "Breakpad": [BREAKPAD_DUMP_SYMS, *inlines, debug],
    }
    costs = {}
    print(binary.name)
    for tool, command in commands.items():
        if not Path(command[0]).exists():  # Breakpad's tools are published for x86-64 alone
            continue
        output = FOLDER / f"{tool}.sym"
        costs[tool] = measure(Job(command, stdout=output))
        text = output.read_bytes()
        counts = ", ".join(
            f"{text.count(start):,} {start.decode().strip()}"
            for start in (b"\nFUNC ", b"\nINLINE ", b"\nSTACK CFI INIT ")
        )
        print(f"  {tool:<10} {costs[tool]}; {counts}", flush=True)
        output.unlink()
    ours = costs.pop("Faultwake")
    for tool, cost in costs.items():
        report(f"speed against {tool}", cost.seconds / ours.seconds, 5 if tool == "Breakpad" else 2)
        report(f"memory against {tool}", cost.peak_mib / ours.peak_mib, 2)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for binary in (inputs.LIBJVM, inputs.CEPH_OSD):
        run_beside_peers(binary)


if __name__ == "__main__":
    main()
