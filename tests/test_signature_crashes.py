"""Signatures of real crashes: one for each bug, with the system's symbols and without."""

import pytest
from programs import FAULTWAKE, STACKWALK, run

SOURCE = r"""
#include <alloca.h>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <vector>
#define BUG [[gnu::noipa]] void

volatile int zero;
BUG gives_up() { std::abort(); }
BUG asserts() { assert(zero); }
BUG throws() { throw std::runtime_error("card 4111"); }
BUG reads_past_end() { zero = std::vector<int>(zero).at(7); }
BUG frees_twice() { void* volatile block = malloc(8); free(block); free(block); zero = 0; }
BUG measures_null(const char* text) { zero = strlen(text); }
BUG ping(int depth);
BUG note(int depth) { char line[64]; snprintf(line, sizeof line, "%d", depth); zero = 0; }
BUG pong(int depth) { note(depth); ping(depth + 1); zero = 0; }
BUG ping(int depth) { if (!zero) pong(depth + 1); zero = 0; }

int main(int, char** argv) {
  *static_cast<volatile char*>(alloca(1 + atoi(argv[2]))) = 0;
  const std::string_view how = argv[1];
  if (how == "gives_up") gives_up();
  if (how == "asserts") asserts();
  if (how == "throws") std::thread(throws).join();
  if (how == "reads_past_end") reads_past_end();
  if (how == "frees_twice") frees_twice();
  if (how == "measures_null") measures_null(nullptr);
  if (how == "ping") ping(0);
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bugs")
    (folder / "bugs.cc").write_text(SOURCE)
    run("g++", "-O2", "-g", "-pthread", folder / "bugs.cc", "-o", folder / "bugs")
    return folder / "bugs"


def signatures(program, how, shift=0):
    """With the program's symbols alone, and with those of the system's libraries too."""
    database = program.parent / f"{how}-{shift}"
    run(FAULTWAKE, "run", "--database", database, "--", program, how, shift, check=False)
    (dump,) = database.rglob("*.dmp")
    sources = [program, "--use-local-debuginfo"]
    reports = "".join(run(STACKWALK, "--json", dump, source).stdout for source in sources)
    return run(FAULTWAKE, "signature", input=reports).stdout.splitlines()


@pytest.mark.parametrize("how", ["gives_up", "asserts", "throws", "reads_past_end", "frees_twice"])
def test_an_abort_names_the_programs_function(program, how):
    assert signatures(program, how) == [f"abort | {how}"] * 2


def test_a_fault_in_libc_names_its_caller(program):
    assert signatures(program, "measures_null") == ["measures_null"] * 2


def test_a_stack_overflow_names_the_recursion(program):
    for shift in range(0, 64, 16):
        assert signatures(program, "ping", shift) == ["stackoverflow | ping | pong"] * 2
