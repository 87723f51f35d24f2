"""Core files as the kernel, gdb and QEMU write them."""

import re
import resource
from pathlib import Path

import pytest
from captured import EXAMPLES, SOURCES, functions, ids, troubles, walk, with_symbols
from programs import STACKWALK, error_line, run

needs_cores = pytest.mark.skipif(
    resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY,
    reason="core files are limited here",
)


def crash_in(folder, *command):
    run("sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh", *command, check=False, cwd=folder)


def kernel_core(folder, *command):
    if re.search(r"[|/@]", Path("/proc/sys/kernel/core_pattern").read_text()):
        pytest.skip("the kernel sends core files elsewhere")
    folder = folder / "cores"
    folder.mkdir()
    crash_in(folder, *command)
    [core] = folder.iterdir()
    return core


def gdb_core(folder, *command, before=()):
    steps = [word for step in (*before, "run", "gcore core") for word in ("-ex", step)]
    quick = ["-batch", "-nx", "--readnever"]
    run("gdb", *quick, *steps, "--args", *command, cwd=folder)
    return folder / "core"


@pytest.mark.parametrize("make", [pytest.param(kernel_core, marks=needs_cores), gdb_core])
def test_a_crash_on_a_second_thread(tmp_path, make):
    program = with_symbols(EXAMPLES / "second_thread")
    report = walk(make(tmp_path, program))
    assert report["crash_info"]["type"] == "SIGSEGV / SEGV_ACCERR"
    assert int(report["crash_info"]["address"], 16) != 0
    assert functions(report["crashing_thread"])[:2] == [
        "render::fill_gradient",
        "render::draw_frame",
    ]
    [other] = report["threads"][1:]
    assert (other["thread_id"], other["thread_name"]) == (report["pid"], "second_thread")
    assert "main" in functions(other)

    modules = {module["filename"]: module for module in report["modules"]}
    assert report["modules"][report["main_module"]]["code_id"] == ids(program)[1]
    assert modules["linux-vdso.so.1"]["code_id"]
    library = run("g++", "-print-file-name=libstdc++.so.6").stdout.strip()
    assert modules["libstdc++.so.6"]["debug_id"] == ids(library)[2]


@needs_cores
def test_a_stack_overflow(tmp_path):
    report = walk(kernel_core(tmp_path, troubles(), "thread_overflow"))
    assert functions(report["crashing_thread"])[-3:] == ["recurse", "overflow", "call"]


@needs_cores
def test_an_abort_has_no_address(tmp_path):
    crash = walk(kernel_core(tmp_path, EXAMPLES / "abort"))["crash_info"]
    assert (crash["type"], int(crash["address"], 16)) == ("SIGABRT / SI_TKILL", 0)


def test_a_process_that_was_only_stopped_has_not_crashed(tmp_path):
    assert walk(gdb_core(tmp_path, "sh", "-c", "kill -STOP $$"))["crash_info"]["type"] is None


@needs_cores
@pytest.mark.parametrize(
    ("target", "qemu", "cpu"),
    [("aarch64", "aarch64", "arm64"), ("armv7", "arm", "arm"), ("i386", "i386", "x86")],
)
def test_other_cpus(tmp_path, target, qemu, cpu):
    program = tmp_path / "bare"
    flags = [f"--target={target}-linux-gnu", "-static", "-nostdlib", "-fuse-ld=lld"]
    run("clang-19", *flags, SOURCES / "bare.c", "-o", program)
    # QEMU writes the program's core; the filter keeps the kernel's core of QEMU itself small.
    small = 'echo 0 >/proc/self/coredump_filter; exec "$@"'
    crash_in(tmp_path, "sh", "-c", small, "sh", f"qemu-{qemu}", program)
    [core] = tmp_path.glob("qemu_bare_*.core")

    report = walk(core)
    assert report["system_info"]["cpu_arch"] == cpu
    assert report["crash_info"]["type"].startswith("SIGSEGV")
    start, size = re.search(
        r"(\w+) (\w+) T fault", run("llvm-nm-19", "-S", program).stdout
    ).groups()
    top = report["crashing_thread"]["frames"][0]
    assert 0 <= int(top["offset"], 16) - int(start, 16) < int(size, 16)
    assert 0x20 in {int(value, 16) for value in top["registers"].values()}


def test_a_program_is_not_taken_for_a_core():
    assert "an ELF program or library" in error_line(STACKWALK, troubles())
