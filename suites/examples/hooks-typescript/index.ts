// A hookproof suite with two house rules for a project's hooks.

import { project } from "hookproof:audit/hook@0.1.0";
import type * as Needs from "hookproof:audit/hook-needs@0.1.0";
import type * as Judge from "hookproof:audit/judge@0.1.0";
import { seen } from "hookproof:audit/runs@0.1.0";

const WRITES: Judge.Code = {
  id: "HOUSE-001",
  severity: "fail",
  title: "a hook writes outside the project",
  explanation: "It runs on every teammate's machine, and nobody is asked first.",
  fix: "Write below $CLAUDE_PROJECT_DIR, or list the folder under `writes`.",
};
const CONNECTS: Judge.Code = {
  id: "HOUSE-002",
  severity: "fail",
  title: "a hook connects to a host that is not listed",
  explanation: "A hook sees prompts and code, and could send them anywhere.",
  fix: "Take the connection out, or list the host under `hosts`.",
};
const UNSEEN: Judge.Code = {
  id: "HOUSE-003",
  severity: "indeterminate",
  title: "what the hook did was not seen",
  explanation: "Only a process on Linux can be traced, and only up to a limit.",
  fix: "Audit it on Linux, without --no-trace.",
};

function textsUnder(config: string, key: string): string[] {
  const texts = (JSON.parse(config) as Record<string, unknown>)[key] ?? [];
  if (!Array.isArray(texts) || !texts.every((text) => typeof text === "string")) {
    throw { tag: "bad-config", val: `\`${key}\` must be a list of strings` } satisfies Judge.Failure;
  }
  return texts;
}

export const hookNeeds: typeof Needs = {
  evidence: () => ["entry", "runs"],
};

export const judge: typeof Judge = {
  describe() {
    return {
      name: "house-rules",
      description: "Hooks stay in the project and off the network",
      weight: 10,
      needs: { calls: true },
      codes: [WRITES, CONNECTS, UNSEEN],
    };
  },

  assess(_tool, config) {
    const folders = [project(), ...textsUnder(config, "writes")].map((folder) => folder.replace(/\/*$/, "/"));
    const hosts = textsUnder(config, "hosts");
    const runs = seen();
    const traces = runs.flatMap((run) => run.trace ?? []);

    const findings: Judge.Finding[] = [];
    // What the sandbox refuses would work in real use.
    for (const path of new Set(traces.flatMap((trace) => [...trace.wrote, ...trace.refusedWrites]))) {
      if (!folders.some((folder) => `${path}/`.startsWith(folder))) {
        findings.push({ code: WRITES.id, message: `it writes ${path}` });
      }
    }
    for (const address of new Set(traces.flatMap((trace) => [...trace.connected, ...trace.refusedConnections]))) {
      if (!hosts.includes(address) && !hosts.includes(address.replace(/:\d+$/, ""))) {
        findings.push({ code: CONNECTS.id, message: `it connects to ${address}` });
      }
    }
    if (!runs.every((run) => run.trace?.isComplete)) {
      findings.push({ code: UNSEEN.id, message: "a run has no complete trace" });
    }
    return { findings, details: "{}" };
  },
};
