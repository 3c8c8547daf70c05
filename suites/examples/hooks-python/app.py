"""A hookproof suite with two house rules for a project's hooks."""

import json
from pathlib import PurePosixPath

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import judge
from wit_world.imports import hook, runs

WRITES = judge.Code(
    id="HOUSE-001",
    severity=judge.Severity.FAIL,
    title="a hook writes outside the project",
    explanation="It runs on every teammate's machine, and nobody is asked first.",
    fix="Write below $CLAUDE_PROJECT_DIR, or list the folder under `writes`.",
)
CONNECTS = judge.Code(
    id="HOUSE-002",
    severity=judge.Severity.FAIL,
    title="a hook connects to a host that is not listed",
    explanation="A hook sees prompts and code, and could send them anywhere.",
    fix="Take the connection out, or list the host under `hosts`.",
)
UNSEEN = judge.Code(
    id="HOUSE-003",
    severity=judge.Severity.INDETERMINATE,
    title="what the hook did was not seen",
    explanation="Only a process on Linux can be traced, and only up to a limit.",
    fix="Audit it on Linux, without --no-trace.",
)


def texts_under(config: str, key: str) -> list[str]:
    texts = json.loads(config).get(key, [])
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise Err(judge.Failure_BadConfig(f"`{key}` must be a list of strings"))
    return texts


def finding(code: judge.Code, message: str) -> judge.Finding:
    return judge.Finding(code.id, message, None, None)


class HookNeeds(exports.HookNeeds):
    def evidence(self) -> list[str]:
        return ["entry", "runs"]


class Judge(exports.Judge):
    def describe(self) -> judge.Manifest:
        return judge.Manifest(
            name="house-rules",
            description="Hooks stay in the project and off the network",
            weight=10,
            needs=judge.Needs.CALLS,
            codes=[WRITES, CONNECTS, UNSEEN],
        )

    def assess(self, tool: judge.Tool, config: str) -> judge.Judgement:
        folders = [hook.project(), *texts_under(config, "writes")]
        hosts = texts_under(config, "hosts")
        paths: set[str] = set()
        addresses: set[str] = set()
        is_complete = True
        for run in runs.seen():
            is_complete &= run.trace is not None and run.trace.is_complete
            if run.trace:
                # What the sandbox refuses would work in real use.
                paths.update(run.trace.wrote, run.trace.refused_writes)
                addresses.update(run.trace.connected, run.trace.refused_connections)

        findings = [
            finding(WRITES, f"it writes {path}")
            for path in sorted(paths)
            if not any(PurePosixPath(path).is_relative_to(top) for top in folders)
        ]
        findings += [
            finding(CONNECTS, f"it connects to {address}")
            for address in sorted(addresses)
            if address not in hosts and address.rpartition(":")[0] not in hosts
        ]
        if not is_complete:
            findings.append(finding(UNSEEN, "a run has no complete trace"))
        return judge.Judgement(findings, "{}")
