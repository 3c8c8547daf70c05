//! What to do when the sandbox is why a server failed.

use hookproof_model::Containment;

use super::overlay;

/// The next step, if what a server said shows that the sandbox is why it failed.
pub fn help_for(words: &str, containment: Containment) -> Option<&'static str> {
    let has = |signs: &[&str]| signs.iter().any(|sign| words.to_lowercase().contains(sign));
    if !containment.is_sandboxed() {
        None
    } else if containment.is_isolated()
        && has(&[
            "enotcached",
            " enotfound",
            "eai_again",
            "getaddrinfo",
            "name resolution",
            "network is unreachable",
            "enetunreach",
            "network was disabled",
            "network connectivity is disabled",
            "dns error",
            "fetch failed",
        ])
    {
        Some(
            "the sandbox gave it no network. Install it first, so that npx or uv has it cached. If it needs the network for its work, use --allow-writes on scratch data",
        )
    } else if has(&["eoverflow", "value too large for defined data type"]) {
        Some(
            "in the sandbox a file can be changed only if you and your primary group own it and the folders above it. Audit a copy of the data, or pass --sandbox none",
        )
    } else if has(&["erofs", "read-only file system"]) {
        Some(
            "in the sandbox only home, the working directory, the temporary folder and the paths that the server names can be written. Name this path in the server's `args` or `env`, or pass --sandbox none",
        )
    } else if has(&["bwrap:", overlay::FAILURE]) {
        Some(for_namespaces(|name| std::fs::read_to_string(format!("/proc/sys/{name}")).unwrap_or_default()))
    } else {
        None
    }
}

/// `setting` reads one of the kernel's.
fn for_namespaces(setting: impl Fn(&str) -> String) -> &'static str {
    let switches = [
        (
            "kernel/apparmor_restrict_unprivileged_userns",
            "1",
            "AppArmor forbids the user namespace that overlays need. Hooks can run in a copy all the same, with --sandbox copy. For servers, run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`, which holds until the next boot",
        ),
        (
            "kernel/unprivileged_userns_clone",
            "0",
            "the sandbox needs user namespaces. Run `sudo sysctl -w kernel.unprivileged_userns_clone=1`",
        ),
        (
            "user/max_user_namespaces",
            "0",
            "the sandbox needs user namespaces. Run `sudo sysctl -w user.max_user_namespaces=15000`",
        ),
    ];
    let usual = "the sandbox needs unprivileged user namespaces and overlayfs (Linux 5.11 or newer), which a container may forbid";
    switches
        .into_iter()
        .find(|(name, forbidding, _)| setting(name).trim() == *forbidding)
        .map_or(usual, |(.., remedy)| remedy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remedy_names_the_switch_that_forbids_it() {
        let with = |part: &'static str, value: &'static str| {
            for_namespaces(move |name| if name.contains(part) { value.into() } else { String::new() })
        };
        assert!(with("apparmor", "1\n").contains("apparmor_restrict_unprivileged_userns=0"));
        assert!(with("max_user", "0\n").contains("max_user_namespaces=15000"));
        assert!(with("apparmor", "0\n").contains("container"));
    }
}
