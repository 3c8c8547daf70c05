//! The page of `hookproof --help`.

use anstyle::Style;
use clap::Command;

const EXAMPLES: [(&str, &str); 3] = [
    ("hookproof", "Find the faults in this project's hooks"),
    ("hookproof try --bash 'git push -f'", "See what the hooks make of one event"),
    ("hookproof check -- node server.js", "Audit the tools of an MCP server"),
];
const GROUPS: [(&str, &[&str]); 4] = [
    ("Hooks", &["hooks", "try", "test", "session", "history", "demo"]),
    ("MCP servers and mods", &["check", "init", "login", "logout"]),
    ("Suites and probes of your own", &["new", "add", "update", "inspect", "probe"]),
    ("More", &["explain", "report", "doctor", "plugin", "schema", "completions", "version-info"]),
];

pub fn with_grouped_commands(command: Command) -> Command {
    let (heading, literal) = (Style::new().bold().underline(), Style::new().bold());
    let mut page = format!("{{about}}\n\n{heading}Examples:{heading:#}\n");
    for (line, what) in EXAMPLES {
        page += &format!("  {literal}{line:36}{literal:#}{what}\n");
    }
    page += &format!("\n{heading}Usage:{heading:#} hookproof [COMMAND] [OPTIONS]\n");
    for (title, names) in GROUPS {
        page += &format!("\n{heading}{title}:{heading:#}\n");
        for subcommand in names.iter().filter_map(|name| command.find_subcommand(name)) {
            page += &format!(
                "  {literal}{:14}{literal:#}{}\n",
                subcommand.get_name(),
                subcommand.get_about().unwrap_or_default()
            );
        }
    }
    page += &format!(
        "\n{heading}Options:{heading:#}\n{{options}}\n\n`hookproof COMMAND --help` shows a command's own options.{{after-help}}"
    );
    command.help_template(page)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_in_a_group() {
        for command in crate::cli::Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
            assert!(
                super::GROUPS.iter().any(|(_, names)| names.contains(&command.get_name())),
                "{}",
                command.get_name()
            );
        }
    }
}
