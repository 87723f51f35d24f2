"""Real crashes that are easily blamed on the wrong function, from `run` to `signature`."""

import json
import os
import shutil

import pytest
from captured import SOURCES, functions, walk, with_symbols
from programs import FAULTWAKE, run


def crash(folder, *command, **options):
    run(FAULTWAKE, "run", "--database", folder, "--", *command, check=False, cwd=folder, **options)
    [dump] = folder.glob("*.dmp")
    return walk(dump)


def signature_of(report):
    return run(FAULTWAKE, "signature", input=json.dumps(report)).stdout.strip()


def lookalikes(folder, *flags):
    run("gcc", "-O2", "-g", *flags, SOURCES / "lookalikes.c", "-o", folder / "lookalikes")
    return with_symbols(folder / "lookalikes")


def test_a_program_may_use_the_names_of_thread_entries(tmp_path):
    report = crash(tmp_path, lookalikes(tmp_path))
    assert functions(report["crashing_thread"])[:3] == ["start", "thread_start", "main"]
    assert signature_of(report) == "start"


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_a_handler_that_aborts_is_not_blamed(tmp_path, flags):
    report = crash(tmp_path, lookalikes(tmp_path, *flags), "handled")
    assert signature_of(report) == "abort | start"
    if flags and report["system_info"]["cpu_arch"] == "amd64":
        assert "__restore_rt" in functions(report["crashing_thread"])


@pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed")
def test_a_go_program_finds_its_symbols(tmp_path):
    source = "package main\n//go:noinline\nfunc pay(p *int) int { return *p }\n"
    (tmp_path / "shop.go").write_text(source + "func main() { println(pay(nil)) }\n")
    env = os.environ | {"GOTRACEBACK": "crash"}
    run("go", "build", "-o", "shop", "shop.go", cwd=tmp_path)
    report = crash(tmp_path, with_symbols(tmp_path / "shop"), env=env)
    assert signature_of(report) == "abort | main.pay"
