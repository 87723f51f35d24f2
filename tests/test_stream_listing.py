"""faultwake-stackwalk --dump beside rust-minidump's."""

import pytest
from peers import RUST_STACKWALK
from programs import STACKWALK, run


def lines(program, *arguments):
    # Its columns for ARM's registers are ragged.
    return [line.split() for line in run(program, "--dump", *arguments).stdout.splitlines()]


@pytest.mark.parametrize("system", ["android", "ios", "linux", "mac", "win"])
def test_lists_what_rust_minidump_lists(corpus, system):
    dumps = sorted((corpus / "minidumps" / "dumps").glob(f"{system}-*.dmp"))
    assert dumps
    for dump in dumps:
        flags = ["--brief"] if dump.stat().st_size > 200_000 else []
        assert lines(STACKWALK, *flags, dump) == lines(RUST_STACKWALK, *flags, dump), dump.name
