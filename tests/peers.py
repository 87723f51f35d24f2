"""The peers' tools, which scripts/test installs."""

import platform

import pytest
from programs import DEPS

RUST_STACKWALK = DEPS / "peers" / "bin" / "minidump-stackwalk"
BREAKPAD_STACKWALK = DEPS / "peers" / "breakpad" / "minidump_stackwalk"

needs_breakpad = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="Breakpad's tools are published for x86-64 alone"
)
