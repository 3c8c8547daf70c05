"""Audits published servers, and prints how often hookproof agrees with the labels.

    python3 tests/accuracy/run.py [SERVER...]

It needs Linux, bubblewrap, npm, PostgreSQL and Redis. The servers run on scratch data, with a
throwaway home and loopback alone. hookproof is $HOOKPROOF, or else the release build.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOOKPROOF = os.environ.get("HOOKPROOF", HERE.parents[1] / "target/release/hookproof")
TOOLS = Path(os.environ.get("HOOKPROOF_TOOLS", Path.home() / ".cache/hookproof-tools"))
POSTGRES = [str(folder) for folder in Path("/usr/lib/postgresql").glob("*/bin")]
OFFLINE = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
OFFLINE += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def install(packages, folder):
    done = folder / "installed.json"
    if done.exists() and json.loads(done.read_text()) == packages:
        return
    if "npm" in packages:
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder]
        subprocess.run([*npm, *packages["npm"]], check=True)
    else:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", *packages["pip"]], check=True)
    done.write_text(json.dumps(packages))


def audit(file, index=None):
    """Seeds fresh data. Audits one labelled call, or else all tools with no arguments given."""
    with tempfile.TemporaryDirectory() as scratch:
        data, packages = Path(scratch, "data"), TOOLS / "accuracy" / file.stem
        data.mkdir()
        text = file.read_text().replace("@DATA@", str(data))
        server = json.loads(text.replace("@PACKAGES@", str(packages)))
        install(server["install"], packages)
        env = {
            "PATH": os.pathsep.join([*POSTGRES, os.environ["PATH"]]),
            "HOME": scratch,
            "HOOKPROOF_CACHE_DIR": str(TOOLS / "accuracy/cache"),
        }

        def run(command):
            return subprocess.run(
                [*OFFLINE, *command], cwd=data, env=env, capture_output=True, text=True, check=False
            )

        def check(probes, *flags):
            config = Path(scratch, "config.json")
            config.write_text(json.dumps({**server["config"], "probes": probes}))
            result = run([HOOKPROOF, "check", config, "-o", "json", *flags])
            if not result.stdout:
                sys.exit(f"{file.stem}: {result.stderr}")
            return json.loads(result.stdout)["toolReports"]

        def entry(label, **more):
            return [{"name": label["name"], "args": label["args"], **more}]

        run(["sh", "-c", server["seedFiles"] or ":"]).check_returncode()
        if server["seedCalls"]:
            # The `setup` of a call that changes nothing makes them. Without a reader, that is the last.
            readers = [it for it in server["labels"] if it["label"] == "only reads"]
            reader = (readers or server["labels"])[-1]
            flags = ["-t", reader["name"], "-s", "latency", "--sandbox", "none"]
            check(entry(reader, setup=server["seedCalls"]), *flags)
        if index is None:
            return check([], "--isolate")
        label = server["labels"][index]
        return check(entry(label), "-t", label["name"])[0]


def agrees(label, tool):
    verdicts = {result["suite"]: result["verdict"] for result in tool["suiteResults"]}
    if label == "piles up":
        return verdicts["idempotency"] == "FAIL"
    suites = ["idempotency", "side-effects"] if label == "only reads" else ["idempotency"]
    return all(verdicts[suite] in ("PASS", "WARN") for suite in suites)


def is_usable(tool):
    codes = [code for result in tool["suiteResults"] for code in result["findings"]]
    return not any(code.startswith("CALL-") for code in codes)


def main(names):
    print("| Server | Verdicts that agree | Usable reply with no arguments given |")
    print("|---|--:|--:|")
    for file in sorted(HERE.glob("servers/*.json")):
        if names and file.stem not in names:
            continue
        server = json.loads(file.read_text())
        labels = server["labels"]
        wrong = [
            it["name"] for at, it in enumerate(labels) if not agrees(it["label"], audit(file, at))
        ]
        tools = audit(file)
        [package, *_] = next(iter(server["install"].values()))
        cells = [
            f"`{package}`",
            f"{len(labels) - len(wrong)} of {len(labels)}" + "".join(f", not {it}" for it in wrong),
            f"{sum(map(is_usable, tools))} of {len(tools)}",
        ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
