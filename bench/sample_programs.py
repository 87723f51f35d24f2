"""Builds the sources in tests/fixtures/debuginfo for each platform that dump-syms reads."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "tests/fixtures/debuginfo"
_COMMON = ("-std=c++17", "-O2", "-fno-exceptions", "-fno-stack-protector", "-ffunction-sections")


def _run(folder: Path, *command: str | Path) -> None:
    subprocess.run(command, cwd=folder, check=True)


def _compile(folder: Path, *compiler: str) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    name, *flags = compiler
    for unit in ("shop", "stock"):
        _run(folder, name, *_COMMON, *flags, "-c", SOURCES / f"{unit}.cpp", "-o", f"{unit}.o")
    return ["shop.o", "stock.o"]


def elf(folder: Path, *compiler: str, link: Sequence[str] = ()) -> Path:
    """`compiler` is a command with its flags."""
    objects = _compile(folder, *compiler, "-fPIE")
    options = ("-nostdlib", "-Wl,-e,start,--gc-sections,--build-id", *link)
    _run(folder, compiler[0], "-O2", *compiler[1:], *options, *objects, "-o", "shop")
    return folder / "shop"


def cross_elf(folder: Path, target: str, *flags: str) -> Path:
    """Its few calls into the compiler's library lead nowhere."""
    objects = _compile(folder, "clang++-19", f"--target={target}", *flags)
    options = ("-e", "start", "--gc-sections", "--build-id", "--unresolved-symbols=ignore-all")
    _run(folder, "ld.lld-19", *options, *objects, "-o", "shop")
    return folder / "shop"


def pe(folder: Path, cpu: str, *flags: str, dwarf: bool = False) -> Path:
    """With shop.pdb beside it or, as MinGW builds, with DWARF inside."""
    target = f"--target={cpu}-windows-{'gnu' if dwarf else 'msvc'}"
    objects = _compile(folder, "clang++-19", target, "-g", "-mno-stack-arg-probe", *flags)
    fill = "_start" if cpu == "i686" else "start"
    options = ["/nodefaultlib", "/entry:start", "/subsystem:console", "/opt:ref", "/export:record"]
    options += ["/lldmingw", "/debug:dwarf", "/build-id"] if dwarf else ["/debug"]
    options += [f"/alternatename:{name}={fill}" for name in ("_fltused", "__fltused")]
    _run(folder, "lld-link-19", *options, *objects, "/out:shop.exe")
    return folder / "shop.exe"


def macho(folder: Path, arch: str, *flags: str) -> Path:
    """With shop.dSYM beside it."""
    target = f"--target={arch}-apple-macos11"
    objects = _compile(folder, "clang++-19", target, "-g", "-fasynchronous-unwind-tables", *flags)
    options = ("-arch", arch, "-platform_version", "macos", "11", "11", "-e", "_start")
    _run(folder, "ld64.lld-19", *options, "-dead_strip", *objects, "-o", "shop")
    _run(folder, "dsymutil-19", "shop")
    return folder / "shop"


def rust(folder: Path, *flags: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    _run(folder, "rustc", "-g", "-O", *flags, SOURCES / "words.rs", "-o", "words")
    return folder / "words"
