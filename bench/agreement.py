"""How often dump-syms agrees with llvm-symbolizer on function, file, line and inline chain."""

from pathlib import Path

import inputs
import sample_programs
from harness import FAULTWAKE, WORK, output_of
from sym_text import SymText
from symbolizer_check import compare

ADDRESSES = 100_000
TARGET = 0.999


def check(name: str, binary: Path, described: Path) -> None:
    sym = SymText(output_of(FAULTWAKE, "dump-syms", *{binary: 1, described: 1}))
    result = compare(sym, binary, described, ADDRESSES)
    verdict = "met" if result.agreement >= TARGET else "MISSED"
    print(
        f"  {name:<20} {result.agreement:8.3%} of {result.total:>7,} addresses"
        f" ({result.aliased:,} by an alias)   target {TARGET:.1%}   {verdict}",
        flush=True,
    )
    for cause, count in result.causes.most_common():
        print(f"    {count:,} differ in {cause}, as at {result.examples[cause]}")


def main() -> None:
    folder = WORK / "agreement"
    rust = sample_programs.rust(folder, "-Clink-dead-code")  # to have enough instructions
    for binary in (inputs.LIBJVM, inputs.PYTHON, inputs.LIBC, rust):
        check(binary.name, binary, inputs.debug_file(binary))
    for cpu in ("i686", "x86_64", "aarch64"):
        binary = sample_programs.pe(folder / f"pe-{cpu}", cpu)
        check(f"PDB, {cpu}", binary, binary)
    for arch in ("x86_64", "arm64"):
        binary = sample_programs.macho(folder / f"macho-{arch}", arch)
        check(f"Mach-O, {arch}", binary, binary)


if __name__ == "__main__":
    main()
