"""The main job, end to end: scripts/demo crashes real programs into a real server."""

import os
import re
from pathlib import Path

from programs import BUILD, ROOT, run

# Each example's signature, and the text of the line to blame.
EXPECTED = {
    "abort": ("abort | ledger::close_books", "std::abort()"),
    "failed_assert": ("abort | warehouse::Shelf::take", "assert(count <= stock_)"),
    "null_function_pointer": ("net::Connection::receive", "on_close()"),
    "null_pointer": ("shop::OrderLine::cost", "product->price()"),
    "second_thread": ("render::fill_gradient", "canvas.pixels[i] ="),
    "stack_overflow": ("stackoverflow | files::depth_of", "depth_of(*child)"),
    "uncaught_exception": ("abort | config::parse_port", "throw BadSetting"),
}


def test_every_example_gets_its_own_signature_with_file_and_line(tmp_path):
    environment = os.environ | {"FAULTWAKE_BUILD": str(BUILD), "FAULTWAKE_DEMO": str(tmp_path)}
    demo = ROOT / "scripts/demo"
    try:
        run(demo, env=environment)
        printed = run(demo, env=environment).stdout
    finally:
        run(demo, "stop", env=environment)

    crashes = re.findall(r"^(\w+): .*\n  (.*)\n  at (.*):(\d+)$", printed, re.MULTILINE)
    assert [name for name, *_ in crashes] == sorted(EXPECTED)
    for name, signature, file, line in crashes:
        assert Path(file).name == f"{name}.cc"
        source = (ROOT / f"examples/{name}.cc").read_text().splitlines()[int(line) - 1]
        assert signature == EXPECTED[name][0]
        assert EXPECTED[name][1] in source
