"""Whatever happens to a symbol file or its kept index, the stackwalker's answer is right."""

import json
import os
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest
from made_report import crash_in
from programs import STACKWALK, run

PAY = ("shop::pay(int)", 10)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def top_frame(tmp_path, shop_symbols, cache):
    dump = tmp_path / "crash.dmp"
    dump.write_bytes(crash_in())

    def walk(**options):
        done = run(STACKWALK, "--json", dump, shop_symbols, **options)
        assert done.stderr == ""
        frame = json.loads(done.stdout)["crashing_thread"]["frames"][0]
        return frame["function"], frame["line"]

    return walk


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_the_index_is_kept_outside_the_symbol_folder(top_frame, shop_symbols, cache):
    before = set(shop_symbols.rglob("*"))
    assert top_frame() == PAY
    [index] = files_in(cache)
    inode = index.stat().st_ino
    assert top_frame() == PAY
    assert index.stat().st_ino == inode
    assert set(shop_symbols.rglob("*")) == before


def test_a_change_that_keeps_the_size_and_time_is_seen(top_frame, shop_symbols):
    assert top_frame() == PAY
    [path] = files_in(shop_symbols)
    old = path.stat()
    swapped = path.read_text().replace("1000 100", "?").replace("1100 100", "1000 100")
    path.write_text(swapped.replace("?", "1100 100"))
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert top_frame() == ("shop::ship()", 11)


@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_cut_off_index_is_built_again(top_frame, cache, kept):
    top_frame()
    [index] = files_in(cache)
    whole = index.read_bytes()
    index.write_bytes(whole[: int(len(whole) * kept)])
    assert top_frame() == PAY
    assert index.read_bytes() == whole


def test_processes_can_build_one_index_at_once(top_frame, cache):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: top_frame(), range(4))) == {PAY}
    assert len(files_in(cache)) == 1


def test_a_cache_that_cannot_be_made_is_done_without(top_frame, cache):
    cache.write_text("")
    assert top_frame() == PAY


def test_a_cache_with_no_room_is_left_empty(top_frame, cache):
    assert top_frame(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))) == PAY
    assert files_in(cache) == []
