"""Signatures from JSON lines: `faultwake signature` beside Socorro's generator.

Both read the same file of distinct crashes with the same lists (siggen's own), and must print the
same lines.
"""

import json
import random
import sys
from importlib import resources
from pathlib import Path
from typing import Any

from harness import FAULTWAKE, WORK, Job, measure, report, time_once

TARGET = 30

PEER = """
import json, sys
from siggen.generator import SignatureGenerator
generator = SignatureGenerator()
for line in sys.stdin:
    print(generator.generate(json.loads(line)).signature)
"""

WORDS = ["Cart", "Ledger", "Index", "Glyph", "Socket", "Scene", "Parser", "Track", "Shard", "Cache"]
TYPES = ["int", "char const*", "std::string const&", "std::vector<unsigned long>&", "bool"]
PLUMBING = ["raise", "abort", "__cxa_throw", "memcpy", "free", "std::terminate()"]


def make_function(rng: random.Random) -> tuple[str, str]:
    """A function that no other frame has, and its file."""
    space, kind, verb = (rng.choice(WORDS) for _ in range(3))
    name = f"{verb.lower()}_{rng.getrandbits(32):x}"
    if rng.random() < 0.2:
        trait = f"<{space.lower()}::{kind}<T> as core::ops::Drop>"
        return f"{trait}::{name}::h{rng.getrandbits(64):016x}", f"/build/src/{name}.rs"
    template = f"<{rng.choice(TYPES)}>" * (rng.random() < 0.3)
    arguments = ", ".join(rng.choices(TYPES, k=rng.randrange(4)))
    qualifier = " const" * (rng.random() < 0.3)
    return f"{space.lower()}::{kind}{template}::{name}({arguments}){qualifier}", f"/build/{kind}.cc"


def make_frame(rng: random.Random) -> dict[str, Any]:
    offset = rng.getrandbits(24)
    frame: dict[str, Any] = {
        "module": f"lib{rng.choice(WORDS).lower()}.so",
        "module_offset": f"{offset:#018x}",
        "offset": f"{0x7F0000000000 + offset:#018x}",
    }
    if rng.random() < 0.9:
        function, file = make_function(rng)
        frame |= {"function": function, "file": file, "line": rng.randrange(1, 3000)}
    if rng.random() < 0.1:
        function, file = make_function(rng)
        frame["inlines"] = [{"function": function, "file": file, "line": rng.randrange(1, 3000)}]
    return frame


def make_input(path: Path, count: int, depth: int) -> None:
    rng = random.Random(depth)
    with path.open("w") as out:
        for _ in range(count):
            frames = [make_frame(rng) for _ in range(depth)]
            for frame in frames[: rng.randrange(3)]:
                frame["function"] = rng.choice(PLUMBING)
            crash = {"os": "Linux", "reason": "SIGSEGV", "crashing_thread": 0}
            print(json.dumps(crash | {"threads": [{"frames": frames}]}), file=out)


def main() -> None:
    folder = WORK / "signature"
    folder.mkdir(parents=True, exist_ok=True)
    lists = str(resources.files("siggen") / "siglists")
    for count, depth in [(50_000, 6), (10_000, 40)]:
        crashes, ours, theirs = (folder / name for name in ["crashes", "ours", "theirs"])
        make_input(crashes, count, depth)
        peer = time_once(Job([sys.executable, "-c", PEER], crashes, theirs))
        print(f"{count:,} crashes of {depth} frames: siggen signs {count / peer:,.0f} a second")
        for label, command in [
            ("built-in lists", [str(FAULTWAKE), "signature"]),
            (
                "same lists, one core",
                ["taskset", "1", str(FAULTWAKE), "signature", "--rules", lists],
            ),
            ("same lists", [str(FAULTWAKE), "signature", "--rules", lists]),
        ]:
            seconds = measure(Job(command, crashes, ours), budget_seconds=1).seconds
            report(f"{label}: {count / seconds:,.0f} a second", peer / seconds, TARGET)
        if ours.read_text() != theirs.read_text():
            sys.exit(f"the signatures differ: compare {ours} with {theirs}")


if __name__ == "__main__":
    main()
