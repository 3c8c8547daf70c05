"""Runs the client scenarios of the MCP project's conformance suite against hookproof.

    python3 tests/conformance/run.py [SCENARIO]

It needs Linux, and what .ci/install-tools installs. HOOKPROOF names the binary; the default is the debug build.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOOKPROOF = os.environ.get("HOOKPROOF", HERE.parent.parent / "target/debug/hookproof")
TOOLS = Path(os.environ.get("HOOKPROOF_TOOLS", Path.home() / ".cache/hookproof-tools"))
SUITE = [
    TOOLS / "node22/bin/node",
    TOOLS / "conformance/node_modules/@modelcontextprotocol/conformance/dist/index.js",
]
OFFLINE = [
    "unshare",
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "sh",
]
# docs/remote.md says why.
LEFT_OUT = re.compile(
    r"elicitation-sep1034-client-defaults|sep-2322-client-request-state|json-schema-2020-12-preservation"
    r"|sep-2640-.*|auth/(client-credentials-jwt|enterprise-managed-authorization|dpop.*|wif-jwt-bearer)"
)


def failure(scenario, cache):
    """What the suite printed, unless every check of the scenario is a success."""
    with tempfile.TemporaryDirectory() as home:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "HOOKPROOF": str(Path(HOOKPROOF).resolve()),
            "HOOKPROOF_CACHE_DIR": cache,
        }
        client = shlex.join([sys.executable, str(HERE / "client.py")])
        flags = ["--command", client, "--scenario", scenario, "--timeout", "120000", "-o", home]
        run = subprocess.run(
            [*OFFLINE, *SUITE, "client", *flags],
            cwd=home,
            env=env,
            capture_output=True,
            text=True,
            check=False,
        )
        checks = [
            check
            for path in Path(home).rglob("checks.json")
            for check in json.loads(path.read_text())
        ]
    statuses = {check["status"] for check in checks}
    is_passed = run.returncode == 0 and statuses and not statuses & {"FAILURE", "WARNING"}
    return None if is_passed else run.stdout + run.stderr


def main(only=None):
    listing = subprocess.check_output([*SUITE, "list", "--client"], text=True)
    listed = re.findall(r"(?m)^\s+- (\S+)", listing)
    scenarios = [only] if only else [name for name in listed if not LEFT_OUT.fullmatch(name)]
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(2) as pool:
        failures = list(pool.map(lambda scenario: failure(scenario, cache), scenarios))
    for scenario, words in zip(scenarios, failures):
        print(f"FAILED  {scenario}\n{words}" if words else f"ok      {scenario}")
    print(
        f"{failures.count(None)} of {len(scenarios)} scenarios pass, of {len(listed)} in the suite"
    )
    sys.exit(not scenarios or any(failures))


if __name__ == "__main__":
    main(*sys.argv[1:])
