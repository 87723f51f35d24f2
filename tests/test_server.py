"""A crash goes in, and comes out symbolicated, signed and searchable."""

import json
import re
import shutil
import signal
import stat

import pytest
from made_dump import DEBUG_ID, write_symbols
from made_report import SYMBOLS, crash_in
from programs import BUILD, FAULTWAKE, STACKWALK, error_line, run
from server import eventually


def test_a_submitted_crash_is_found_with_its_line(serve, shop_symbols, tmp_path):
    server = serve("--symbols", shop_symbols)
    dump = tmp_path / "crash.dmp"
    dump.write_bytes(crash_in(0))
    words = ["ProductName=Shop", "Version=1.2", "Note=a=b"]
    crash_id = run(FAULTWAKE, "submit", "--url", server.url, dump, *words).stdout.strip()
    assert re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{5}0\d{6}", crash_id)

    crash = server.processed(crash_id)
    walked = json.loads(run(STACKWALK, "--json", dump, shop_symbols).stdout)
    assert crash["json_dump"] == walked
    assert (crash["product"], crash["os_name"], crash["success"]) == ("Shop", "Linux", True)
    assert server.raw(crash_id)["Note"] == "a=b"
    download = server.request("GET", "/api/RawCrash/", {"crash_id": crash_id, "format": "raw"})
    assert download.body == dump.read_bytes()

    columns = ["uuid", "signature", "blamed_function", "blamed_file", "blamed_line"]
    [hit] = server.search(_columns=columns, role="viewer")["hits"]
    assert list(hit.values()) == [crash_id, "shop::pay", "shop::pay(int)", "/src/shop.cc", 10]


def test_one_stack_has_one_id_with_or_without_symbols(serve, shop_symbols):
    ids = []
    for server in (serve("--symbols", shop_symbols), serve()):
        ids += [
            server.processed(server.submit(crash_in(n, stack=bytes(8))))["stack_id"] for n in (0, 1)
        ]
    assert ids[:2] == ids[2:]
    assert ids[0] != ids[1]


def test_every_dump_of_the_corpus_is_processed(serve, corpus):
    server = serve("--symbols", corpus / "minidumps/symbols")
    dumps = sorted(corpus.glob("minidumps/dumps/*.dmp"))
    for dump in dumps:
        server.submit(dump.read_bytes(), Name=dump.name)
    server.settle()
    hits = server.search(_columns=["annotations.Name", "success", "signature"])["hits"]
    assert sorted(hit["annotations.Name"] for hit in hits) == [dump.name for dump in dumps]
    assert all(hit["success"] and hit["signature"] for hit in hits)


def test_socorros_rules_give_its_signatures(serve, corpus):
    server = serve("--rules", corpus / "signatures/siglists")
    crash = server.processed(server.submit(crash_in(), AbortMessage="out of widgets"))
    assert crash["signature"] == "Abort | out of widgets | app"


@pytest.mark.parametrize("dump", [b"", b"<html>Not found</html>", crash_in()[:40]], ids=len)
def test_a_report_that_cannot_be_processed_is_kept_with_the_reason(server, dump):
    crash_id = server.submit(dump, ProductName="Shop")
    crash = server.processed(crash_id, role="viewer")
    assert not crash["success"]
    assert crash["processor_notes"].startswith("the dump cannot be read: ")
    assert crash["signature"].startswith("EMPTY")
    assert server.search(success="false", product="Shop")["total"] == 1
    [listed] = server.get("/api/v1/reports/unprocessable")["reports"]
    assert listed["crash_id"] == crash_id
    assert listed["problem"] in crash["processor_notes"]


def test_derived_data_is_rebuilt(serve, shop_symbols):
    server = serve("--symbols", shop_symbols)
    ids = [server.submit(crash_in(n % 2), Number=str(n)) for n in range(5)]
    before = server.signatures()
    assert before == {"shop::pay": 3, "shop::ship": 2}
    assert server.stop() == 0
    shutil.rmtree(server.data / "derived")
    server.start()
    assert server.signatures() == before

    next(server.data.glob(f"derived/processed/*/*/{ids[0]}")).write_bytes(b"")
    waiting = server.request("GET", "/api/ProcessedCrash/", {"crash_id": ids[0]})
    assert (waiting.status, "waiting" in waiting.text) == (404, True)
    assert server.processed(ids[0])["signature"] == "shop::pay"
    assert server.signatures() == before


def test_late_symbols_repair_exactly_the_reports_that_lacked_them(serve, tmp_path):
    (tmp_path / "late").mkdir()
    server = serve("--symbols", tmp_path / "late")
    for n in range(3):
        server.submit(crash_in(0), Number=str(n))
    other = crash_in(0, module="/bin/other").replace(bytes(range(1, 21)), bytes(range(2, 22)))
    untouched = server.processed(server.submit(other))
    assert server.signatures() == {"app": 3, "other": 1}
    missing = server.get("/api/v1/symbols/missing", role="viewer")["modules"]
    assert [(m["debug_file"], m["reports"]) for m in missing] == [("app", 3), ("other", 1)]
    assert missing[0]["debug_id"] == DEBUG_ID

    write_symbols(tmp_path / "late", SYMBOLS)
    eventually(lambda: server.signatures() == {"shop::pay": 3, "other": 1})
    assert [m["debug_file"] for m in server.get("/api/v1/symbols/missing")["modules"]] == ["other"]
    assert server.processed(untouched["uuid"]) == untouched


def test_symbols_that_came_while_the_server_was_down_repair_too(serve, tmp_path):
    (tmp_path / "late").mkdir()
    server = serve("--symbols", tmp_path / "late")
    server.processed(server.submit(crash_in(1)))
    server.stop(signal.SIGKILL)
    write_symbols(tmp_path / "late", SYMBOLS)
    server.start()
    eventually(lambda: server.signatures() == {"shop::ship": 1})


def test_a_report_is_tried_again_when_its_symbol_source_failed(serve, shop_symbols):
    # A link to itself cannot be opened, and is not a miss.
    file = next(shop_symbols.rglob("*.sym"))
    file.unlink()
    file.symlink_to(file.name)
    server = serve("--symbols", shop_symbols, config="symbols.retry_seconds = 0.05")
    crash_id = server.submit(crash_in())
    first = server.processed(crash_id)
    assert first["processor_notes"] == "the symbols of app could not be fetched"
    assert server.get("/api/v1/symbols/missing")["modules"][0]["problem"] == "failed"
    eventually(lambda: server.processed(crash_id) != first)
    file.unlink()
    file.write_bytes(f"MODULE Linux x86_64 {DEBUG_ID} app\n".encode() + SYMBOLS)
    eventually(lambda: server.signatures() == {"shop::pay": 1})
    eventually(lambda: server.get("/api/v1/status")["queue"]["retry"] == 0)


def test_the_folder_is_private_and_has_one_server(server):
    server.processed(server.submit(crash_in()))
    for path in [server.data, *server.data.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    second = error_line(FAULTWAKE, "serve", "--data", server.data, "--listen", "127.0.0.1:0")
    assert "another server is using" in second
    assert server.request("GET", "/healthz", role=None).status == 200


def test_a_token_can_be_made_before_the_first_start(serve, tmp_path):
    data = tmp_path / "server0/data"
    token = run(FAULTWAKE, "token", "create", "--data", data, "--role", "viewer").stdout
    assert re.fullmatch(r"\w+\n", token)
    server = serve()

    def status(headers):
        return server.request("GET", "/api/SuperSearch/", role=None, headers=headers).status

    assert status({"Auth-Token": token.strip()}) == 200
    assert status({"Authorization": f"Bearer {token.strip()}"}) == 200
    assert status({"Auth-Token": "fwk_0000"}) == 403
    assert status({}) == 401
    basic = run("curl", "-fsS", "-u", f"anyone:{token.strip()}", f"{server.url}/api/SuperSearch/")
    assert json.loads(basic.stdout)["total"] == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["serve", "--listen", "8000"], "HOST:PORT"),
        (["serve", "--symbols", "/no/such/folder"], "/no/such/folder"),
        (["serve", "--rules", "/no/such/folder"], "/no/such/folder"),
        (["serve", "--config", "/no/such/file"], "/no/such/file"),
        (["token", "create", "--role", "root"], "viewer, developer or admin"),
    ],
)
def test_bad_usage_is_one_line(tmp_path, words, message):
    assert message in error_line(FAULTWAKE, *words, "--data", tmp_path / "data")


def test_submit_says_why_it_failed(server, tmp_path):
    (tmp_path / "a.dmp").write_bytes(crash_in())
    submit = [FAULTWAKE, "submit", "--url"]
    assert "no.dmp" in error_line(*submit, server.url, tmp_path / "no.dmp")
    assert "KEY=VALUE" in error_line(*submit, server.url, tmp_path / "a.dmp", "Version")
    assert "404" in error_line(*submit, f"{server.url}/elsewhere", tmp_path / "a.dmp")
    run(*submit, f"{server.url}/submit", tmp_path / "a.dmp")


def test_microdumps_are_dumps_too(server, corpus):
    dump = (corpus / "minidumps/microdumps/microdump-arm64.dmp").read_bytes()
    crash = server.processed(server.submit(dump))
    assert (crash["success"], crash["os_name"], crash["cpu_arch"]) == (True, "Android", "arm64")


def test_a_real_crash_is_signed_from_its_minidump_and_from_its_core_file(serve, tmp_path):
    program = BUILD / "examples/null_pointer"
    server = serve("--symbols", program.parent)
    run(
        FAULTWAKE,
        "run",
        "--url",
        server.url,
        "--database",
        tmp_path / "db",
        "--",
        program,
        check=False,
    )
    core = tmp_path / "core"
    run("gdb", "-batch", "-nx", "-ex", "run", "-ex", f"gcore {core}", program)
    run(FAULTWAKE, "submit", "--url", server.url, core)
    [(signature, count)] = server.signatures().items()
    assert count == 2
    for hit in server.search(_columns="blamed_file,blamed_function,product")["hits"]:
        assert hit["blamed_file"].endswith("null_pointer.cc")
        assert signature in hit["blamed_function"]
        assert hit["product"] == "null_pointer"
