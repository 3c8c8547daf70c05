//! Which badge each method of a mod's `$` earns, and each event that it hooks.

pub const UNKNOWN: &str = "unknown";
/// In place of a badge, for an event that is hooked.
pub const EVENT: &str = "event";

/// Each badge with its words for people, in the order in which they are shown.
pub const LABELS: [(&str, &str); 12] = [
    ("network", "Network"),
    ("reads-files", "Reads files"),
    ("runs-commands", "Runs commands"),
    ("adds-tools", "Adds commands/tools"),
    ("writes-files", "Writes files"),
    ("reads-env", "Reads the environment"),
    ("calls-model", "Calls a model"),
    ("calls-tools", "Calls other tools"),
    ("reads-conversation", "Reads prompts/replies"),
    ("answers-permissions", "Answers permissions"),
    ("sets-env", "Sets variables"),
    (UNKNOWN, "Unknown"),
];

/// A method may earn several badges.
const EARNED: [(&str, &str); 10] = [
    ("network", "http.fetch http.stream mcp.connect"),
    ("reads-files", "fs.read fs.list fs.stat fs.exists fs.ancestors fs.copy"),
    ("writes-files", "fs.write fs.remove fs.rename fs.copy vcs.isolate vcs.release"),
    (
        "runs-commands",
        "process.run process.spawn process.open process.send process.signal mcp.connect \
        vcs.detect vcs.diff vcs.isolate vcs.list vcs.release vcs.status",
    ),
    ("adds-tools", "tool.register command.register agent.register"),
    ("reads-env", "env.get process.hookEnv settings.read"),
    (
        "calls-model",
        "model.complete model.classify model.fork agent.spawn agent.call prompt.submit session.compact",
    ),
    ("reads-conversation", "session.messages prompt.read ui.selection model.fork"),
    ("sets-env", "env.set"),
    ("calls-tools", "tool.call mcp.call command.run agent.spawn agent.call"),
];

/// These stay inside the client and the mod's own store. `ns.*` stands for a whole namespace.
const HARMLESS: &str = "plugin.* ui.* theme.* audio.* store.* state.* clock.* tool.list tool.check command.list config.list agent.list \
    agent.limits process.read process.end process.close prompt.fill prompt.paint prompt.suggest session.cwd session.root \
    session.id session.model session.repo session.surface session.surfaces session.turns session.usage session.version \
    session.info turn.abort";

/// `None` for a method that is not known, such as one of a later release.
pub fn earned_by(namespace: &str, method: &str) -> Option<Vec<&'static str>> {
    let lists = |methods: &str| {
        methods
            .split(' ')
            .filter_map(|entry| entry.split_once('.'))
            .any(|(space, name)| space == namespace && (name == "*" || name == method))
    };
    let badges: Vec<&str> =
        EARNED.into_iter().filter(|(_, methods)| lists(methods)).map(|(badge, _)| badge).collect();
    (!badges.is_empty() || lists(HARMLESS)).then_some(badges)
}

/// `classic.NAME` also stands for a plugin's ordinary hook on that event.
const EARNED_BY_EVENTS: [(&str, &str); 2] = [
    (
        "reads-conversation",
        "prompt.submit prompt.change prompt.edit prompt.autocomplete prompt.read prompt.attachment prompt.mention \
        turn.start turn.step turn.complete session.append session.compact session.load session.messages session.receive session.send \
        agent.report classic.UserPromptSubmit classic.UserPromptExpansion classic.Stop classic.SubagentStop classic.PostCompact \
        classic.MessageDisplay classic.StopFailure",
    ),
    ("answers-permissions", "tool.check tool.judge classic.PreToolUse classic.PermissionRequest"),
];

/// The pattern is a name, `ns.*`, `*`, or one of these after `!`.
pub fn earned_by_hooking(pattern: &str) -> impl Iterator<Item = &'static str> {
    let (is_negated, plain) = pattern.strip_prefix('!').map_or((false, pattern), |rest| (true, rest));
    let hears = move |event: &str| {
        is_negated != plain.strip_suffix('*').map_or(event == plain, |start| event.starts_with(start))
    };
    EARNED_BY_EVENTS
        .into_iter()
        .filter(move |(_, events)| events.split(' ').any(hears))
        .map(|(badge, _)| badge)
}
