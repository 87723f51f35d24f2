"""The stackwalker beside its peers, on the public dumps.

Frames are compared up to each thread's first scanned frame. Every allowed difference is here with
its reason, and in docs/stackwalker.md.
"""

import json
import re
from collections import Counter, defaultdict

import pytest
from peers import BREAKPAD_STACKWALK, RUST_STACKWALK, needs_breakpad
from programs import STACKWALK, run

DUMPS = [
    "android-arm-firefox",
    "android-arm64-firefox",
    "ios-amd64-crashpad",
    "linux-amd64-cfi-only",
    "linux-amd64-inline",
    "linux-amd64-mini",
    "mac-amd64-cfi-only",
    "mac-amd64-crash",
    "mac-amd64-crashpad",
    "mac-amd64-inlines",
    "win-amd64-fastfail",
    "win-amd64-firefox",
    "win-amd64-invalid-parameter",
    "win-amd64-non-canonical",
    "win-amd64-xsave",
    "win-x86-crash",
    "win-x86-high-address-bits",
    "win-x86-test-app",
    "win-x86-thread-names",
    "win-x86-xsave",
]
MICRODUMPS = ["arm", "arm64", "mips32", "mips64", "multiple", "withcrashreason", "x86"]
PIPE_FILES = [
    *DUMPS,
    *(f"microdump-{name}" for name in MICRODUMPS),
    "alt/linux-amd64-inline",
    "alt/mac-amd64-crash",
]

# Frames that Breakpad shows and that were never on the stack, by dump and thread.
BREAKPAD_INVENTIONS = {
    # The link register, left by an earlier call of the crashing function itself, 156 bytes above.
    ("android-arm64-firefox", 20): "libxul.so||||0x2d4d9f4",
}

# Members of crash_info in which we differ from rust-minidump, with our values.
OUR_CRASH_INFO = {
    # It decodes only amd64.
    "android-arm64-firefox": {
        "instruction": "str w11, [x8]",
        "memory_accesses": [{"access_type": "write", "address": "0x0000000000000000", "size": 4}],
        "adjusted_address": {"kind": "null-pointer", "offset": "0x0000000000000000"},
    },
    "win-x86-crash": {
        "instruction": "mov dword [0x45], 0x5",
        "memory_accesses": [{"access_type": "write", "address": "0x00000045", "size": 4}],
    },
    "win-x86-thread-names": {
        "instruction": "mov eax, dword [eax + 0x14]",
        "memory_accesses": [{"access_type": "read", "address": "0x000f1004", "size": 4}],
    },
    # It has no name for Crashpad's code.
    "ios-amd64-crashpad": {"type": "Uncaught NSException"},
    # It never fills this member.
    "win-amd64-invalid-parameter": {
        "assertion": "Invalid parameter passed to library function format != nullptr in function "
        r"common_vfprintf, in file minkernel\crts\ucrt\src\appcrt\stdio\output.cpp at line 32"
    },
    # In [rax + rcx] the pointer is rcx. It sees that rax is zero, and says null.
    "win-amd64-non-canonical": {
        "adjusted_address": {"kind": "non-canonical", "address": "0xfefefefefefefefe"}
    },
}


@pytest.fixture(scope="module")
def folder(corpus):
    return corpus / "minidumps"


def dump_path(folder, name):
    return folder / ("microdumps" if name.startswith("microdump") else "dumps") / f"{name}.dmp"


def test_every_expected_file_is_compared(folder):
    expected = folder / "expected"
    found = [str(path.relative_to(expected)) for path in expected.rglob("*.pipe.txt")]
    assert sorted(found) == sorted(f"{name}.pipe.txt" for name in PIPE_FILES)


def parse_pipe(text):
    """The lines above the blank one, and each thread's frames without their numbers."""
    head, _, body = text.partition("\n\n")
    threads = defaultdict(list)
    for line in body.splitlines():
        thread, number, frame = line.split("|", 2)
        assert int(number) == len(threads[int(thread)])
        threads[int(thread)].append(frame)
    return head.splitlines(), threads


def is_in_data(name, module):
    """True for a frame that a peer got by following a register that is no frame pointer.

    Android's interpreter keeps a pointer to bytecode in x29, and MSVC uses rbp freely.
    """
    if name == "android-arm64-firefox":
        return module.endswith((".jar", ".vdex"))
    return name == "win-amd64-firefox" and not module


def until(frames, is_end):
    return next((frames[:number] for number, frame in enumerate(frames) if is_end(frame)), frames)


@pytest.mark.parametrize("case", PIPE_FILES)
def test_pipe_output_matches_breakpads(folder, case):
    name = case.removeprefix("alt/")
    store = folder / ("symbols" if name == case else "symbols-alt")
    head, threads = parse_pipe(run(STACKWALK, "--pipe", dump_path(folder, name), store).stdout)
    their_head, their_threads = parse_pipe((folder / f"expected/{case}.pipe.txt").read_text())
    assert head == their_head
    assert list(threads) == list(their_threads)

    for row in (folder / f"expected/{case}.trusted.tsv").read_text().splitlines():
        thread, count = map(int, row.split())
        ours = threads[thread]
        theirs = until(
            their_threads[thread][:count], lambda each: is_in_data(name, each.split("|")[0])
        )
        theirs = [frame for frame in theirs if frame != BREAKPAD_INVENTIONS.get((name, thread))]
        if name == "android-arm64-firefox":
            # After libmozglue's call-frame rules, Breakpad rebuilds the link register wrongly and
            # shows the next frame twice. The rules give the true one, and rust-minidump has it too.
            for number in range(1, len(theirs) - 1):
                if theirs[number] == theirs[number + 1] and "libmozglue" in theirs[number - 1]:
                    assert ours[number] != theirs[number]
                    theirs[number] = ours[number]
        assert ours[: len(theirs)] == theirs, thread


def cut_at_scan(name, ours, theirs):
    """Leaves in both threads the frames that must be equal."""
    kept = until(
        theirs["frames"],
        lambda frame: "scan" in frame["trust"] or is_in_data(name, frame["module"] or ""),
    )
    frames = ours["frames"]
    if (
        name == "android-arm64-firefox"
        and len(kept) > 1
        and frames[1]["offset"] != kept[1]["offset"]
    ):
        # The thread waits in a leaf, whose caller is in the link register. rust-minidump reads
        # only the chain, and skips it; Breakpad has it.
        del frames[1]
        for number, frame in enumerate(frames):
            frame["frame"] = number
    for thread, compared in [(ours, frames[: len(kept)]), (theirs, kept)]:
        thread.update(frames=compared, frame_count=len(compared))


def assert_same_json(name, ours, theirs):
    for report in (ours, theirs):
        assert all(each["frame_count"] == len(each["frames"]) for each in report["threads"])
    for pair in zip(ours["threads"], theirs["threads"], strict=True):
        cut_at_scan(name, *pair)
    if "crashing_thread" in theirs:
        cut_at_scan(name, ours["crashing_thread"], theirs["crashing_thread"])

    # Symbols count as missing where a frame needed them, so this follows the scanned frames.
    needed = {frame["module"] for thread in theirs["threads"] for frame in thread["frames"]}
    # It also keeps one answer for all modules of one name.
    names = Counter(module["filename"] for module in theirs["modules"])
    for module in ours["modules"] + theirs["modules"]:
        if module["filename"] not in needed or names[module["filename"]] > 1:
            del module["missing_symbols"]
    if theirs["system_info"]["os"] != "Windows NT":
        # It takes whatever lies near a thread's data for a Windows error.
        for thread in [*theirs["threads"], theirs.get("crashing_thread", {})]:
            thread["last_error_value"] = None
    theirs["crash_info"].update(OUR_CRASH_INFO.get(name, {}))
    assert isinstance(ours.pop("faultwake"), dict)

    for number, (our_thread, their_thread) in enumerate(
        zip(ours["threads"], theirs["threads"], strict=True)
    ):
        assert our_thread == their_thread, number
    assert ours == theirs


@pytest.mark.parametrize("name", DUMPS)
def test_json_agrees_with_rust_minidump_field_by_field(folder, name, tmp_path):
    store = folder / "symbols"
    if name == "linux-amd64-inline":
        # It gives up on the whole file because its last line has no newline.
        (symbols,) = store.glob("linux_inline/*/*.sym")
        mended = tmp_path / symbols.relative_to(store)
        mended.parent.mkdir(parents=True)
        mended.write_text(symbols.read_text() + "\n")
    arguments = ["--json", dump_path(folder, name)]
    ours = json.loads(run(STACKWALK, *arguments, store).stdout)
    theirs = json.loads(run(RUST_STACKWALK, *arguments, tmp_path, store).stdout)
    assert_same_json(name, ours, theirs)


def snapshot_arguments(folder, file):
    """The dump's name and the arguments that made one of rust-minidump's own expected files."""
    name, *words = file.split(".")
    arguments = [dump_path(folder, name)]
    if "nosym" not in words:
        arguments.append(folder / "symbols")
    if "evil" in words:
        arguments += ["--evil-json", folder / "expected/rust-minidump/evil-input.json"]
    return name, [*arguments, *(["--brief"] if "brief" in words else [])]


@pytest.mark.parametrize(
    "file",
    [
        "linux-amd64-mini.nosym.json",
        "mac-amd64-inlines.json",
        "win-x86-test-app.evil.json",
        "win-x86-test-app.json",
        "win-x86-test-app.nosym.compact.json",
        "win-x86-test-app.nosym.json",
    ],
)
def test_json_matches_rust_minidumps_expected_files(folder, file):
    name, arguments = snapshot_arguments(folder, file)
    ours = json.loads(run(STACKWALK, "--json", "--pretty", *arguments).stdout)
    assert_same_json(name, ours, json.loads((folder / "expected/rust-minidump" / file).read_text()))


def parse_human(text):
    """Each thread's frames, and all other lines.

    Callers' registers are left out: walkers differ in which of them they still know.
    """
    threads, others, frame = [], [], []
    for line in text.rstrip().splitlines():
        if line.startswith("Thread "):
            threads.append([])
        (frame if frame or re.match(r"[ \d]\d+  ", line) else others).append(line)
        if line.startswith("    Found by: "):
            threads[-1].append(frame if "in context" in line else [frame[0], line])
            frame = []
    return threads, others + frame


def assert_same_human(our_text, their_text):
    (our_threads, ours), (their_threads, theirs) = parse_human(our_text), parse_human(their_text)
    assert ours == theirs
    for our_frames, their_frames in zip(our_threads, their_threads, strict=True):
        trusted = until(their_frames, lambda frame: "scanning" in frame[-1])
        assert our_frames[: len(trusted)] == trusted


@pytest.mark.parametrize(
    "file",
    [
        "linux-amd64-mini.nosym.human.txt",
        "mac-amd64-inlines.human.txt",
        "win-x86-test-app.human.txt",
        "win-x86-test-app.nosym.brief.txt",
        "win-x86-test-app.nosym.human.txt",
    ],
)
def test_human_output_matches_rust_minidumps_expected_files(folder, file, linked_as):
    _, arguments = snapshot_arguments(folder, file)
    ours = run(linked_as("minidump-stackwalk"), "--human", *arguments).stdout
    assert_same_human(ours, (folder / "expected/rust-minidump" / file).read_text())


@pytest.mark.parametrize(("file", "flags"), [("dump", []), ("dump-brief", ["--brief"])])
def test_the_listing_matches_rust_minidumps_expected_files(folder, file, flags):
    ours = run(STACKWALK, "--dump", *flags, dump_path(folder, "win-x86-test-app")).stdout
    theirs = (folder / f"expected/rust-minidump/win-x86-test-app.{file}.txt").read_text()
    assert ours.rstrip().splitlines() == theirs.rstrip().splitlines()


@needs_breakpad
@pytest.mark.parametrize("flags", [[], ["-c"], ["-b"], ["-s"]], ids=str)
def test_human_output_matches_breakpads(folder, flags, linked_as):
    arguments = [*flags, dump_path(folder, "win-x86-test-app"), folder / "symbols"]
    ours = run(linked_as("minidump_stackwalk"), *arguments).stdout
    # The published build is from before Breakpad printed these.
    ours = re.sub(r"Crash parameters:\n(    value: .*\n)+", "", ours)
    theirs = run(BREAKPAD_STACKWALK, *arguments).stdout
    # For a pointer into a function without lines it gives the whole address as the offset.
    assert_same_human(*(re.sub(r"\[ : 0 \+ \w+\]", "", text) for text in (ours, theirs)))


def test_recovered_arguments_match_rust_minidumps(folder, tmp_path):
    (symbols,) = folder.glob("symbols/test_app.pdb/*/*.sym")
    signed = tmp_path / symbols.relative_to(folder / "symbols")
    signed.parent.mkdir(parents=True)
    signed.write_text(
        symbols.read_text().replace(" main\n", " main(int, pair<char, void (*)(a, b)>*)\n")
    )

    def arguments_by(program):
        dump = dump_path(folder, "win-x86-test-app")
        text = run(program, "--recover-function-args", dump, tmp_path).stdout
        return re.findall(r"Arguments .*|arg \d+ .*", text)

    assert len(arguments_by(STACKWALK)) == 3
    assert arguments_by(STACKWALK) == arguments_by(RUST_STACKWALK)
