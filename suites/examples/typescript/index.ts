// A hookproof suite: is a tool's reply fit to enter Claude's context?

import type * as Judge from "hookproof:audit/judge@0.1.0";
import { type Call, calls, readReply } from "hookproof:audit/trial@0.1.0";

const CREDENTIAL = /\b(?:sk-|ghp_|github_pat_|xoxb-|AKIA)[\w-]{16,}|PRIVATE KEY-----/;

const LEAK: Judge.Code = {
  id: "REPLY-001",
  severity: "fail",
  title: "a reply holds what looks like a credential",
  explanation: "A hook's reply can reach the transcript, and nobody reads it first.",
  fix: "Leave the credential out of the reply, or mask it.",
};
const TOO_LONG: Judge.Code = {
  id: "REPLY-002",
  severity: "warn",
  title: "a reply is too long for a hook",
  explanation: "A hook fires again and again, and each reply can take up context.",
  fix: "Return a summary or one page, or raise `maxChars` in the suite's config.",
};

/** The text blocks of a call's result. A call that got no result has none. */
function textOf(call: Call): string {
  const { content = [] } = JSON.parse(readReply(call.id) ?? "{}") as { content?: { text?: string }[] };
  return content.flatMap((block) => block.text ?? []).join("\n");
}

export const judge: typeof Judge = {
  describe() {
    return {
      name: "reply-hygiene",
      description: "Replies are short and hold no credentials",
      weight: 10,
      needs: { calls: true },
      codes: [LEAK, TOO_LONG],
    };
  },

  assess(tool, config) {
    const { maxChars = 10_000 } = JSON.parse(config) as { maxChars?: number };
    if (!Number.isInteger(maxChars) || maxChars < 0) {
      throw { tag: "bad-config", val: "`maxChars` must be a whole number" } satisfies Judge.Failure;
    }

    const texts = calls().map(textOf);
    const longest = Math.max(0, ...texts.map((text) => text.length));
    const findings: Judge.Finding[] = [];
    const match = CREDENTIAL.exec(texts.join("\n"));
    if (match) {
      // Only its start, or the report would leak it too.
      const message = `${tool.name} replied with \`${match[0].slice(0, 4)}...\``;
      findings.push({ code: LEAK.id, message });
    }
    if (longest > maxChars) {
      findings.push({
        code: TOO_LONG.id,
        message: `${tool.name} replied with ${longest} characters`,
        evidence: { block: "content", before: `${maxChars}`, after: `${longest}` },
      });
    }
    return { findings, details: JSON.stringify({ longestChars: longest }) };
  },
};
