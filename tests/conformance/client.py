"""The client that the conformance suite starts: it signs in and audits, as a person would."""

import json
import os
import subprocess
import sys
from pathlib import Path

SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
GIVEN = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
FOLLOW = "import sys, urllib.request as web; web.urlopen(sys.argv[1])"


def hookproof(*words):
    env = {**os.environ, "BROWSER": f"{sys.executable} -c '{FOLLOW}'"}
    return subprocess.run([os.environ["HOOKPROOF"], *words], env=env, check=False).returncode


def main(url):
    server = {"url": url}
    if "client_secret" in GIVEN:
        server["oauth"] = {"clientId": GIVEN["client_id"], "clientSecret": GIVEN["client_secret"]}
    elif SCENARIO == "auth/basic-cimd":
        server["oauth"] = {"clientId": "https://conformance-test.local/client-metadata.json"}
    probes = [
        {"name": call["name"], "args": call["arguments"]} for call in GIVEN.get("toolCalls", [])
    ]
    Path("hook-conformance.config.json").write_text(
        json.dumps({"server": server, "probes": probes})
    )

    if not SCENARIO.startswith("auth/") or "client-credentials" in SCENARIO:
        return hookproof("check", "--allow-writes") == 2
    # An audit that is refused tells the person to sign in again, as for a wider scope.
    for _ in range(2):
        if hookproof("login") != 0:
            break
        if hookproof("check", "--allow-writes") < 2:
            return 0
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[-1]))
