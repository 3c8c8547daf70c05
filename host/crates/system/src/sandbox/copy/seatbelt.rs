//! Confinement on macOS: the profile that `sandbox-exec` gets.

use std::path::Path;

pub const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// All that is not named is refused: the network, unix sockets, Apple events, and the services that act for others.
const ALLOWED: &str = r#"(version 1)
(deny default)
(allow file-read* process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm-read* user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))"#;

pub fn profile(writable: &Path) -> String {
    // Seatbelt sees paths with their links followed, and these three are links.
    let is_a_link = ["/tmp", "/var", "/etc"].iter().any(|link| writable.starts_with(link));
    let path = format!("{}{}", if is_a_link { "/private" } else { "" }, writable.display());
    format!("{ALLOWED}\n(allow file-write* (subpath \"{}\"))", path.replace('\\', r"\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_rule(writable: &str) -> String {
        profile(writable.as_ref()).lines().last().unwrap().into()
    }

    #[test]
    fn a_path_cannot_end_its_string() {
        assert_eq!(last_rule(r#"/Users/a "b"\"#), r#"(allow file-write* (subpath "/Users/a \"b\"\\"))"#);
    }

    #[test]
    fn the_temporary_folders_lie_in_private() {
        assert_eq!(last_rule("/var/folders/x"), r#"(allow file-write* (subpath "/private/var/folders/x"))"#);
        assert_eq!(last_rule("/private/tmp/x"), r#"(allow file-write* (subpath "/private/tmp/x"))"#);
        assert_eq!(last_rule("/various"), r#"(allow file-write* (subpath "/various"))"#);
    }

    #[test]
    fn nothing_allows_the_network() {
        let profile = profile("/Users/a".as_ref());
        assert!(profile.contains("(deny default)") && !profile.contains("network"));
    }
}
