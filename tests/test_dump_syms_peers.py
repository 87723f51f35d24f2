"""Both peers' stackwalkers, and ours, read what dump-syms writes."""

import json
import re

import pytest
from peers import BREAKPAD_STACKWALK, RUST_STACKWALK, needs_breakpad
from programs import BUILD, FAULTWAKE, STACKWALK, run


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    """A real dump of a crash in inlined code, and a store of our symbols for it."""
    folder = tmp_path_factory.mktemp("crash")
    program = BUILD / "examples/null_pointer"
    run(FAULTWAKE, "run", "--database", folder, "--", program, check=False)
    for library in (program, *re.findall(r"=> (\S+libc\.so\S*)", run("ldd", program).stdout)):
        run(FAULTWAKE, "dump-syms", library, "--store", folder / "symbols")
    return next(folder.rglob("*.dmp")), folder / "symbols"


CRASHED_IN = ["OrderLine::cost", "basket_total", "main", "start_call_main"]


@pytest.mark.parametrize("stackwalker", [RUST_STACKWALK, STACKWALK])
def test_rust_minidump_and_we_read_the_symbols(crash, stackwalker):
    report = json.loads(run(stackwalker, "--json", *crash).stdout)
    frames = report["crashing_thread"]["frames"][:3]
    functions = [
        call["function"] for frame in frames for call in [*(frame["inlines"] or []), frame]
    ]
    assert re.search(".*".join(CRASHED_IN), " ".join(functions))
    assert [frame["trust"] for frame in frames] == ["context", "cfi", "cfi"]
    assert not any(module["corrupt_symbols"] for module in report["modules"])


@needs_breakpad
def test_breakpad_reads_the_symbols(crash):
    done = run(BREAKPAD_STACKWALK, *crash)
    assert re.search("(?s)" + ".*".join(CRASHED_IN), done.stdout)
    assert "null_pointer.cc : 21" in done.stdout
    assert "Corrupt symbols" not in done.stdout
    assert "basic_source_line_resolver" not in done.stderr
