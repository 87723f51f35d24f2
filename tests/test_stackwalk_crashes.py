"""The stackwalker's account of real crashes of an optimised program."""

import json
import platform

import pytest
from programs import FAULTWAKE, STACKWALK, run

SOURCE = r"""
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct node { long padding[4]; struct node *next; long value; };
struct node *volatile head;
char *volatile cursor;
volatile int zero;

__attribute__((noinline)) long recurse(long depth) {
  volatile char frame[64];
  frame[0] = (char)depth;
  return zero ? 0 : recurse(depth + 1) + frame[0];
}
__attribute__((noinline)) long recurse_widely(long depth) {
  volatile char frame[300000];
  frame[0] = (char)depth;
  return zero ? 0 : recurse_widely(depth + 1) + frame[0];
}
static void *start_recursing(void *unused) { return (void *)recurse(0); }
__attribute__((noinline)) void fill(char *start) { for (cursor = start;; cursor++) *cursor = 1; }

int main(int argc, char **argv) {
  const char *how = argv[1];
  pthread_t thread;
  if (!strcmp(how, "null")) head->value = 1;
  if (!strcmp(how, "constant")) fill((char *)"text");
  if (!strcmp(how, "call")) ((void (*)(void))head)();
  if (!strcmp(how, "abort")) abort();
  if (!strcmp(how, "recursion")) recurse(0);
  if (!strcmp(how, "large-frames")) recurse_widely(0);
  if (!strcmp(how, "thread")) {
    pthread_create(&thread, 0, start_recursing, 0);
    pthread_join(thread, 0);
  }
  if (!strcmp(how, "overrun")) {
    char *pages = mmap(0, 3 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + (1 << 12), 1 << 12, PROT_NONE);
    fill(pages);
  }
  if (!strcmp(how, "freed")) {
    head = malloc(sizeof *head);
    memset(head, 0xe5, sizeof *head);
    head->next->value = 1;
  }
  if (!strcmp(how, "divide")) return argc / zero;
  return 0;
}
"""

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 faults on this")


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    """Crashes the program in the named way, and gives the `faultwake` member of its report."""
    folder = tmp_path_factory.mktemp("crashes")
    (folder / "crashes.c").write_text(SOURCE)
    run("gcc", "-O2", "-g", "-pthread", folder / "crashes.c", "-o", folder / "crashes")
    run(FAULTWAKE, "dump-syms", folder / "crashes", "--store", folder / "symbols")

    def walk(how):
        run(
            FAULTWAKE, "run", "--database", folder / how, "--", folder / "crashes", how, check=False
        )
        (dump,) = (folder / how).rglob("*.dmp")
        return json.loads(run(STACKWALK, "--json", dump, folder / "symbols").stdout)["faultwake"]

    return walk


@pytest.mark.parametrize(
    ("how", "what", "where"),
    [
        ("null", "it wrote to address 0x28, a null pointer plus an offset", "main (crashes.c:28)"),
        ("constant", ", which is read-only", "fill (crashes.c:23)"),
        ("call", "it jumped to address 0x0, a null pointer", "under main (crashes.c:30)"),
        ("abort", "it aborted", "under main (crashes.c:31)"),
        ("recursion", "stack overflow", "recurse (crashes.c:"),
        ("large-frames", "stack overflow", "recurse_widely (crashes.c:"),
        ("thread", "stack overflow", "on thread 1"),
        ("overrun", "in a guard page", "fill (crashes.c:23)"),
        pytest.param("divide", "divided an integer by zero", "main (crashes.c:48)", marks=on_x86),
    ],
)
def test_what_happened_and_where(crash, how, what, where):
    report = crash(how)
    assert what in report["what"]
    assert where in report["where"]
    assert report["stack_overflow"] == ("overflow" in what)
    assert report["warnings"] == []


def test_a_use_after_free_shows_its_poison(crash):
    report = crash("freed")
    assert report["poison_pattern"] == "0xe5e5e5e5"
    assert "it wrote to address 0x" in report["what"] and "e5e5e5e5e60d" in report["what"]
