//! The findings on a hook's wiring. The host gives them, since there may be no tool to judge.

use crate::model::Rule;
use crate::model::Verdict::{Fail, Indeterminate, Warn};

pub const NO_SUCH_SERVER: Rule = Rule::new(
    "WIRE-001",
    Fail,
    "The hook names no configured server",
    "Claude Code notes \"not connected\" in its debug log, and goes on as if the hook had passed.",
    "Use the server's name as it is configured. A plugin's server is `plugin:PLUGIN:KEY`, even in that plugin's own hooks.",
);
pub const NOT_AUDITABLE: Rule = Rule::new(
    "WIRE-002",
    Indeterminate,
    "The hook cannot be audited from here",
    "Its server is an account connector, is installed apart, needs a sign-in or did not start, or there was no consent to run it. Only the files were checked.",
    "Fix the cause shown. --yes consents to run what the hooks name, after reading it; an HTTP hook also needs --allow-writes, and so does a command where there is no sandbox. Sign in to a remote server with `hookproof login NAME`.",
);
pub const NO_SUCH_TOOL: Rule = Rule::new(
    "WIRE-003",
    Fail,
    "The server has no such tool",
    "Claude Code sends the name as it is written, with no check against the server's list. A mod's tool cannot be called from a hook at all.",
    "Use the tool's own name, without `mcp__SERVER__`. To guard a call from a mod, hook its `tool.call` event in the mod itself.",
);
pub const INPUT_BREAKS_SCHEMA: Rule = Rule::new(
    "WIRE-004",
    Fail,
    "The rendered input breaks the tool's schema",
    "Claude Code never checks `input`, and a placeholder always yields a string, even for a number or a boolean.",
    "Pass every required argument. Where a placeholder fills one, let the tool take a string.",
);
pub const PLACEHOLDER_FAILS: Rule = Rule::new(
    "WIRE-005",
    Warn,
    "A placeholder comes out empty or stays literal",
    "`${path}` is looked up in the event's input, never in the environment. A path that is not there yields an empty string, and any other syntax is sent as it is.",
    "Use a field that the event has, with dots between the steps: `${tool_input.file_path}`, `${tool_calls.0}`.",
);
pub const NEVER_REACHED: Rule = Rule::new(
    "WIRE-006",
    Fail,
    "The hook never fires",
    "The entry is valid, but the call is never made, and Claude Code does not say so.",
    "Correct what is marked; a managed setting is your administrator's. For an event that fires before servers connect, use a `command` hook.",
);
pub const SOMETIMES_REACHED: Rule = Rule::new(
    "WIRE-007",
    Warn,
    "The hook fires only sometimes",
    "The call is skipped in some cases, most often because the event also fires while the server is not connected.",
    "Correct what is marked, or narrow the matcher to the cases that work and cover the others with a `command` hook.",
);
pub const MALFORMED: Rule = Rule::new(
    "WIRE-008",
    Fail,
    "A malformed entry",
    "Claude Code drops the entry, and under PreToolUse or PermissionRequest the whole file with it. Before 2.1.122 it always dropped the whole file.",
    "Write it as {\"hooks\": {\"EVENT\": [{\"matcher\": \"...\", \"hooks\": [ENTRY]}]}}, in strict JSON. An entry has a `type` and what that needs: `command`, `url`, `prompt`, or `server` and `tool`.",
);
pub const IGNORED_KEY: Rule = Rule::new(
    "WIRE-009",
    Warn,
    "A key is ignored",
    "Claude Code passes over keys and events that it does not know, so `arguments` in place of `input` sends nothing.",
    "Rename or remove the key.",
);
pub const RUNS_TWICE: Rule = Rule::new(
    "WIRE-010",
    Warn,
    "The same hook runs twice",
    "Equal entries in settings files run once. A plugin's or a skill's copy is not merged with them, so both calls are made at once.",
    "Keep one of the two.",
);
pub const LEAVES_THE_MACHINE: Rule = Rule::new(
    "WIRE-011",
    Warn,
    "Prompts, replies or tool content go to another host",
    "A hook sends them on every event, with no prompt, including whatever secrets they hold.",
    "Send only what the tool needs, or use a local server. If it is intended, say so in an `ignore` entry.",
);

pub const STARTS_TOO_LATE: Rule = Rule::new(
    "WIRE-012",
    Fail,
    "The server takes longer to start than the hook's timeout",
    "Waiting for the server uses up the hook's own timeout, so the first events of a session go through unchecked.",
    "Raise the hook's `timeout`, or make the server start sooner. With `\"onFailure\": \"block\"` those events are stopped instead.",
);
pub const CANNOT_RUN: Rule = Rule::new(
    "WIRE-013",
    Fail,
    "The command cannot run",
    "A program that is missing or not executable lets every action through. A missing script or a syntax error mostly gives exit code 2, which blocks every one.",
    "Name a script as `\"$CLAUDE_PROJECT_DIR\"/path`, and make it executable. The command itself runs in /bin/sh, whatever `shell` says, so put bash's syntax into a script.",
);
pub const TIMEOUT_IN_MILLISECONDS: Rule = Rule::new(
    "WIRE-014",
    Warn,
    "The timeout seems to be in milliseconds",
    "`timeout` is in seconds. A hook that hangs then holds the session for that long.",
    "Give it in seconds.",
);
pub const TOLD_NOTHING: Rule = Rule::new(
    "WIRE-015",
    Warn,
    "The tool is told nothing of the event",
    "Unlike a command, an `mcp_tool` hook gets only its `input`. With no placeholder in that, it cannot judge the call or the prompt.",
    "Pass what it should judge, as in `\"input\": {\"command\": \"${tool_input.command}\"}`.",
);

pub static ALL: [Rule; 15] = [
    NO_SUCH_SERVER,
    NOT_AUDITABLE,
    NO_SUCH_TOOL,
    INPUT_BREAKS_SCHEMA,
    PLACEHOLDER_FAILS,
    NEVER_REACHED,
    SOMETIMES_REACHED,
    MALFORMED,
    IGNORED_KEY,
    RUNS_TWICE,
    LEAVES_THE_MACHINE,
    STARTS_TOO_LATE,
    CANNOT_RUN,
    TIMEOUT_IN_MILLISECONDS,
    TOLD_NOTHING,
];
