//! What Claude Code does differently on each system. All of it is decided on plain data, so that Linux tests it all.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Os {
    Linux,
    Mac,
    Windows,
}

/// What is installed.
pub trait Machine {
    fn variable(&self, name: &str) -> Option<String>;
    /// The full path of a program on PATH.
    fn program(&self, name: &str) -> Option<String>;
    fn has_file(&self, path: &str) -> bool;
}

/// A program and its arguments.
pub type Words = (String, Vec<String>);

/// The variable through which cmd.exe gets a line. As an argument, its quotes would be escaped in a way that it does not read.
pub const LINE_VARIABLE: &str = "HOOKPROOF_LINE";

fn words(program: &str, args: &[&str]) -> Words {
    (program.into(), args.iter().map(|word| word.to_string()).collect())
}

impl Os {
    pub const THIS: Self = match () {
        () if cfg!(windows) => Self::Windows,
        () if cfg!(target_os = "macos") => Self::Mac,
        () => Self::Linux,
    };

    /// How a hook's shell line is run.
    pub fn shell(self, line: &str, wants_powershell: bool, machine: &dyn Machine) -> Words {
        let posix = if self == Self::Windows { git_bash(machine) } else { Some("/bin/sh".into()) };
        let Some(shell) = posix.filter(|_| !wants_powershell) else {
            let is_old = self == Self::Windows && machine.program("pwsh").is_none();
            let flags = [
                "-NoProfile",
                "-NonInteractive",
                "-ExecutionPolicy",
                "Bypass",
                "-Command",
                &for_powershell(line),
            ];
            return words(if is_old { "powershell.exe" } else { "pwsh" }, &flags);
        };
        match machine.variable("CLAUDE_CODE_SHELL_PREFIX").filter(|prefix| !prefix.is_empty()) {
            Some(prefix) => words(&shell, &["-c", &format!("{prefix} '{}'", line.replace('\'', r"'\''"))]),
            None => words(&shell, &["-c", line]),
        }
    }

    /// A path as a hook's variables hold it. Git Bash would take a backslash for an escape.
    pub fn path_for_a_shell(self, path: &str) -> String {
        if self == Self::Windows { path.replace('\\', "/") } else { path.into() }
    }

    /// How a `headersHelper` is run. Its line must be in [`LINE_VARIABLE`] too.
    pub fn helper(self, line: &str) -> Words {
        match self {
            Self::Windows => words("cmd", &["/d", "/c", &format!("%{LINE_VARIABLE}%")]),
            _ => words("sh", &["-c", line]),
        }
    }

    pub fn managed_folder(self) -> &'static str {
        match self {
            Self::Linux => "/etc/claude-code",
            Self::Mac => "/Library/Application Support/ClaudeCode",
            Self::Windows => r"C:\Program Files\ClaudeCode",
        }
    }

    /// The commands that print the managed settings which are no files. The first that prints any counts.
    pub fn policy_readers(self) -> Vec<Words> {
        let plist = "/Library/Managed Preferences/com.anthropic.claudecode.plist";
        let key = |hive| {
            words("reg", &["query", &format!(r"{hive}\SOFTWARE\Policies\ClaudeCode"), "/v", "Settings"])
        };
        match self {
            Self::Linux => Vec::new(),
            Self::Mac => vec![words("/usr/bin/plutil", &["-convert", "json", "-o", "-", plist])],
            Self::Windows => vec![key("HKLM"), key("HKCU")],
        }
    }
}

/// The JSON in what one of [`Os::policy_readers`] printed.
pub fn policy_in(printed: &str) -> Option<&str> {
    printed.get(printed.find('{')?..=printed.rfind('}')?)
}

/// The `bash.exe` that a search finds first is WSL's, so this one is found from Git.
fn git_bash(machine: &dyn Machine) -> Option<String> {
    let git = machine.program("git").unwrap_or_default();
    let above_git =
        git.rmatch_indices('\\').skip(1).take(2).map(|(at, _)| format!(r"{}\bin\bash.exe", &git[..at]));
    let usual = machine.variable("ProgramFiles").map(|folder| format!(r"{folder}\Git\bin\bash.exe"));
    machine
        .variable("CLAUDE_CODE_GIT_BASH_PATH")
        .into_iter()
        .chain(above_git)
        .chain(usual)
        .find(|path| machine.has_file(path))
}

/// PowerShell takes `${NAME}` for a variable of its own, and turns a script's exit code 2 into 1.
fn for_powershell(line: &str) -> String {
    let names = ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];
    let line = names.iter().fold(line.to_owned(), |line, name| {
        line.replace(&format!("${{{name}}}"), &format!("${{env:{name}}}"))
    });
    format!("{line}\nif (-not $?) {{ if ($LASTEXITCODE -eq 2) {{ exit 2 }} else {{ exit 1 }} }}")
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIT_BASH: &str = r"D:\Git\bin\bash.exe";

    /// Files, and variables as `NAME=VALUE`.
    impl<const N: usize> Machine for [&str; N] {
        fn variable(&self, name: &str) -> Option<String> {
            self.iter().find_map(|item| item.strip_prefix(name)?.strip_prefix('=')).map(String::from)
        }

        fn program(&self, name: &str) -> Option<String> {
            self.iter().find(|file| file.ends_with(&format!(r"\{name}.exe"))).map(|file| file.to_string())
        }

        fn has_file(&self, path: &str) -> bool {
            self.contains(&path)
        }
    }

    fn on_windows(machine: &dyn Machine) -> String {
        Os::Windows.shell("true", false, machine).0
    }

    #[test]
    fn windows_takes_the_bash_beside_git_and_never_that_of_wsl() {
        let wsl = r"C:\Windows\System32\bash.exe";
        assert_eq!(on_windows(&[wsl, r"D:\Git\cmd\git.exe", GIT_BASH]), GIT_BASH);
        assert_eq!(on_windows(&[wsl, r"D:\Git\mingw64\bin\git.exe", GIT_BASH]), GIT_BASH);
        assert_eq!(on_windows(&[wsl, "ProgramFiles=D:", GIT_BASH]), GIT_BASH);
        assert_eq!(
            on_windows(&[
                r"CLAUDE_CODE_GIT_BASH_PATH=E:\bash.exe",
                r"E:\bash.exe",
                "ProgramFiles=D:",
                GIT_BASH
            ]),
            r"E:\bash.exe"
        );
    }

    #[test]
    fn without_git_bash_it_takes_the_newest_powershell() {
        assert_eq!(on_windows(&[r"C:\Windows\System32\bash.exe", r"C:\PowerShell\pwsh.exe"]), "pwsh");
        assert_eq!(on_windows(&[r"C:\Windows\System32\bash.exe"]), "powershell.exe");
    }

    #[test]
    fn a_line_for_powershell_finds_its_variables_and_keeps_exit_code_2() {
        let (_, args) = Os::Linux.shell("& ${CLAUDE_PROJECT_DIR}/a.ps1", true, &[""]);
        assert!(
            args[5].starts_with("& ${env:CLAUDE_PROJECT_DIR}/a.ps1\n") && args[5].contains("exit 2"),
            "{args:?}"
        );
    }

    #[test]
    fn a_prefix_gets_the_line_as_one_word() {
        let shell = Os::Mac.shell("echo 'a'", false, &["CLAUDE_CODE_SHELL_PREFIX=log"]);
        assert_eq!(shell, words("/bin/sh", &["-c", r"log 'echo '\''a'\'''"]));
    }

    #[test]
    fn only_windows_turns_its_slashes() {
        assert_eq!([Os::Windows, Os::Linux].map(|os| os.path_for_a_shell(r"C:\a b")), ["C:/a b", r"C:\a b"]);
    }

    #[test]
    fn cmd_gets_no_quotes_as_arguments() {
        assert!(Os::Windows.helper(r#"echo "a""#).1.iter().all(|word| !word.contains(['"', ' '])));
    }

    #[test]
    fn a_policy_is_found_in_what_reg_prints() {
        let printed = "\r\nHKEY_LOCAL_MACHINE\\SOFTWARE\r\n    Settings    REG_SZ    {\"a\": {}}\r\n\r\n";
        assert_eq!([policy_in(printed), policy_in("ERROR")], [Some("{\"a\": {}}"), None]);
    }
}
