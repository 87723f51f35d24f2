"""Scores the three stackwalkers against the truth set: false and missed frames."""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import truth_set
from harness import BREAKPAD_STACKWALK, FAULTWAKE, RUST_STACKWALK, STACKWALK, output_of, report

FOLDER = truth_set.FOLDER
CONDITIONS = ["all symbols", "no system symbols", "no symbols"]
# The walkers print a return address as it is, or moved back into its call.
ADDRESS_SLACK = 4

# Gives each thread's physical frames, by thread id, for a dump and a symbol store.
Walker = Callable[[Path, Path], dict[int, list[int]]]


@dataclass(frozen=True)
class Case:
    dump: Path
    true_stacks: dict[int, list[int]]


def store_for(condition: str) -> Path:
    return FOLDER / condition.replace(" ", "-")


@cache
def convert(binary: str) -> None:
    is_system = re.search(r"/lib/\w+-linux-gnu/[^/]+$", binary) and "ceph" not in binary
    for condition in CONDITIONS[: 1 if is_system else 2]:
        output_of(FAULTWAKE, "dump-syms", binary, "--store", store_for(condition))


def load_cases() -> list[Case]:
    is_converted = store_for(CONDITIONS[-1]).exists()
    cases = []
    for path in sorted(FOLDER.glob("*.json")):
        record = json.loads(path.read_text())
        for binary in [] if is_converted else record["binaries"]:
            convert(binary)
        stacks = {int(thread): stack for thread, stack in record["stacks"].items()}
        cases += [Case(d, stacks) for d in FOLDER.glob(f"{path.stem}.*.dmp")]
    store_for(CONDITIONS[-1]).mkdir(exist_ok=True)
    return cases


def walk_to_json(walker: Path, dump: Path, store: Path) -> dict[int, list[int]]:
    threads = json.loads(output_of(walker, "--json", dump, store))["threads"]
    return {t["thread_id"]: [int(frame["offset"], 16) for frame in t["frames"]] for t in threads}


def walk_with_breakpad(dump: Path, store: Path) -> dict[int, list[int]]:
    """Only its human output has the address of a frame that has a name, and no thread's id."""
    command = [BREAKPAD_STACKWALK, dump, store]
    text = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    ids = list(walk_to_json(STACKWALK, dump, store_for(CONDITIONS[-1])))
    parts = re.split(r"^Thread (\d+).*$", text, flags=re.MULTILINE)[1:]
    return {
        ids[int(index)]: [int(pc, 16) for pc in re.findall(r" (?:rip|pc) = 0x(\w+)", frames)]
        for index, frames in zip(parts[::2], parts[1::2], strict=True)
    }


def remembered(name: str, walk: Walker) -> Walker:
    """The peers are slow and do not change, so their answers are kept beside the set."""

    def walk_once(dump: Path, store: Path) -> dict[int, list[int]]:
        kept = dump.with_suffix(f".{store.name}.{name}")
        if not kept.exists():
            kept.write_text(json.dumps(walk(dump, store)))
        return {int(thread): stack for thread, stack in json.loads(kept.read_text()).items()}

    return walk_once


WALKERS: dict[str, Walker] = {
    "Faultwake": lambda dump, store: walk_to_json(STACKWALK, dump, store),
    "rust-minidump": remembered("rust", lambda d, s: walk_to_json(RUST_STACKWALK, d, s)),
    "Breakpad": remembered("breakpad", walk_with_breakpad),
}


def frames_in_common(truth: Sequence[int], found: Sequence[int]) -> int:
    """The longest run of true frames that `found` has in order, with gaps allowed."""
    longest = [0] * (len(truth) + 1)
    for address in found:
        diagonal = 0
        for i, true_address in enumerate(truth, start=1):
            matches = 0 <= true_address - address <= ADDRESS_SLACK
            best = diagonal + 1 if matches else max(longest[i], longest[i - 1])
            diagonal, longest[i] = longest[i], best
    return longest[-1]


def score(walk: Walker, cases: Sequence[Case], condition: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(2) as pool:
        answers = pool.map(lambda case: walk(case.dump, store_for(condition)), cases)
    for case, answer in zip(cases, answers, strict=True):
        for thread, truth in case.true_stacks.items():
            found = answer.get(thread, [])
            right = frames_in_common(truth, found)
            counts.update(true=len(truth), missed=len(truth) - right, false=len(found) - right)
    return counts


def compare(title: str, cases: Sequence[Case]) -> None:
    stacks = [stack for case in cases for stack in case.true_stacks.values()]
    print(f"{title}: {len(stacks)} stacks, {sum(map(len, stacks))} frames")
    for condition in CONDITIONS:
        scores = {name: score(walk, cases, condition) for name, walk in WALKERS.items()}
        for name, counts in scores.items():
            print(f"  {condition}, {name}: {counts['false']} false, {counts['missed']} missed")
        ours, *peers = (counts["false"] + counts["missed"] for counts in scores.values())
        if condition == CONDITIONS[0]:
            share = 100 * (1 - ours / scores["Faultwake"]["true"])
            verdict = "met" if share >= 99.9 else "MISSED"
            print(f"  frames right: {share:.2f}%, target 99.9%   {verdict}")
        else:
            report(f"{condition}: the better peer's errors over ours", min(peers) / max(ours, 1), 2)
        sys.stdout.flush()


def main() -> None:
    truth_set.build()
    cases = load_cases()
    for title, pattern in [
        ("x86-64, written by faultwake dump", "amd64-*.ours.dmp"),
        ("x86-64, as Breakpad's client writes them", "amd64-*.plain.dmp"),
        ("arm64, as Breakpad's client writes them", "arm64-*.plain.dmp"),
    ]:
        compare(title, [case for case in cases if case.dump.match(pattern)])


if __name__ == "__main__":
    main()
