"""Runs the growth suite on sound tools while other processes load the machine, and counts its findings.

    python3 tests/accuracy/noise.py [RUNS]

It needs Linux, bubblewrap, a release build of the workspace, and what .ci/install-tools installs.
"""

import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from run import HOOKPROOF, OFFLINE, TOOLS

TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
INSERT = "CREATE TABLE IF NOT EXISTS notes (body); INSERT INTO notes VALUES ('{{arg:text}}')"
SOUND = {
    "lookup": {},
    "slow_lookup": {"sleepMs": 5},
    "save_line": {"steps": [["append", "notes.txt", "{{arg:text}}\n"]]},
    "save_row": {"steps": [["sql", "notes.db", INSERT]]},
    "run_child": {"steps": [["shell", "true"]]},
}


def load(seed):
    """Bursts of up to three seconds, so that the load rises and falls within one series."""
    chance = random.Random(seed)
    while True:
        end = time.monotonic() + chance.uniform(0.1, 3)
        while time.monotonic() < end:
            pass
        time.sleep(chance.uniform(0, 2))


def servers(folder):
    tools = [
        {
            "name": name,
            "inputSchema": TEXT,
            "annotations": {"readOnlyHint": "lookup" in name},
            "does": does,
        }
        for name, does in SOUND.items()
    ]
    (folder / "script.json").write_text(json.dumps({"tools": tools, "serial": True}))
    yield ["--", Path(HOOKPROOF).with_name("fixture-server"), folder / "script.json"]
    # Node's heap grows and is collected.
    yield ["--tool", "delete_entities", "--", TOOLS / "servers/node_modules/.bin/mcp-server-memory"]


def main(runs="20"):
    for seed in range(2 * os.cpu_count()):
        multiprocessing.Process(target=load, args=[seed], daemon=True).start()
    verdicts = Counter()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = {"PATH": os.environ["PATH"], "HOME": name, "MEMORY_FILE_PATH": f"{name}/memory.jsonl"}
        for server in int(runs) * list(servers(folder)):
            audit = [
                *OFFLINE,
                HOOKPROOF,
                "check",
                "--isolate",
                "--suite=growth",
                "-o",
                "json",
                *server,
            ]
            output = subprocess.run(
                audit, cwd=folder, env=env, stdout=subprocess.PIPE, check=False
            ).stdout
            for tool in json.loads(output)["toolReports"]:
                (result,) = tool["suiteResults"]
                verdicts[result["verdict"]] += 1
                for finding in result["evidence"]:
                    print(f"{tool['tool']}: {finding['code']} {finding['message']}")
    print(f"{verdicts['PASS']} of {verdicts.total()} verdicts are PASS")


if __name__ == "__main__":
    main(*sys.argv[1:])
