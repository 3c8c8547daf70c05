"""A hookproof suite: is a tool's reply fit to enter Claude's context?"""

import json
import re

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import judge
from wit_world.imports import trial

CREDENTIAL = re.compile(
    r"\b(?:sk-|ghp_|github_pat_|xoxb-|AKIA)[\w-]{16,}|PRIVATE KEY-----", re.ASCII
)

LEAK = judge.Code(
    id="REPLY-001",
    severity=judge.Severity.FAIL,
    title="a reply holds what looks like a credential",
    explanation="A hook's reply can reach the transcript, and nobody reads it first.",
    fix="Leave the credential out of the reply, or mask it.",
)
TOO_LONG = judge.Code(
    id="REPLY-002",
    severity=judge.Severity.WARN,
    title="a reply is too long for a hook",
    explanation="A hook fires again and again, and each reply can take up context.",
    fix="Return a summary or one page, or raise `maxChars` in the suite's config.",
)


def text_of(call: trial.Call) -> str:
    """The text blocks of a call's result. A call that got no result has none."""
    result = json.loads(trial.read_reply(call.id) or "{}")
    return "\n".join(b["text"] for b in result.get("content", []) if "text" in b)


class Judge(exports.Judge):
    def describe(self) -> judge.Manifest:
        return judge.Manifest(
            name="reply-hygiene",
            description="Replies are short and hold no credentials",
            weight=10,
            needs=judge.Needs.CALLS,
            codes=[LEAK, TOO_LONG],
        )

    def assess(self, tool: judge.Tool, config: str) -> judge.Judgement:
        limit = json.loads(config).get("maxChars", 10_000)
        if type(limit) is not int or limit < 0:
            raise Err(judge.Failure_BadConfig("`maxChars` must be a whole number"))

        texts = [text_of(call) for call in trial.calls()]
        longest = max(map(len, texts), default=0)
        findings = []
        if match := CREDENTIAL.search("\n".join(texts)):
            # Only its start, or the report would leak it too.
            message = f"{tool.name} replied with `{match[0][:4]}...`"
            findings.append(judge.Finding(LEAK.id, message, None, None))
        if longest > limit:
            message = f"{tool.name} replied with {longest} characters"
            evidence = judge.Evidence("content", None, str(limit), str(longest))
            findings.append(judge.Finding(TOO_LONG.id, message, evidence, None))
        return judge.Judgement(findings, json.dumps({"longestChars": longest}))
