"""Keeps an interpreter busy in varied C code, on as many threads as asked for."""

import ast
import inspect
import json
import re
import sys
import threading
import zlib


def work() -> None:
    source = inspect.getsource(json.decoder)
    words = sorted(re.findall(r"\w+", ast.dump(ast.parse(source))), key=lambda word: word[::-1])
    json.loads(zlib.decompress(zlib.compress(json.dumps([{w: [len(w)]} for w in words]).encode())))
    compile(source, "decoder", "exec")


def work_for_ever() -> None:
    while True:
        work()


for _ in range(int(sys.argv[1])):
    threading.Thread(target=work_for_ever, daemon=True).start()
print("ready", flush=True)
work_for_ever()
