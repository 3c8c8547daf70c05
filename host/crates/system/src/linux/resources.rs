//! What some processes hold. It is read after every call of a series, so it opens few files.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use hookproof_model::Resources;

/// A file of `/proc` claims to be empty, so `fs::read_to_string` would read it in many small pieces.
pub fn read(path: impl AsRef<Path>) -> Option<String> {
    let mut text = String::with_capacity(4096);
    File::open(path).ok()?.take(u64::MAX).read_to_string(&mut text).ok().map(|_| text)
}

/// A process that ends meanwhile holds nothing. `supervisors` count only for what their ended children wrote.
pub fn of(members: &[i32], supervisors: &[i32]) -> Resources {
    let read = |pid: &i32, file: &str| read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let sum_of = |text: &str, keys: &[&str]| -> u64 {
        let value = |line: &str| {
            keys.iter().find_map(|key| line.strip_prefix(key))?.split_whitespace().next()?.parse::<u64>().ok()
        };
        text.lines().filter_map(value).sum()
    };
    let mut open_files = 0;
    let mut logs = HashMap::new();
    for descriptor in
        members.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd"))).flatten().flatten()
    {
        open_files += 1;
        let path = descriptor.path();
        let log = fs::read_link(&path).ok().filter(|file| file.to_string_lossy().ends_with("-wal"));
        logs.extend(log.map(|log| (log, fs::metadata(&path).map_or(0, |file| file.len()))));
    }
    let statuses = Vec::from_iter(members.iter().map(|pid| read(pid, "status")));
    Resources {
        memory_bytes: statuses
            .iter()
            .map(|status| sum_of(status, &["RssAnon:", "RssShmem:", "VmSwap:"]) << 10)
            .sum(),
        threads: statuses.iter().map(|status| sum_of(status, &["Threads:"]).saturating_sub(1)).sum(),
        written_bytes: members
            .iter()
            .chain(supervisors)
            .map(|pid| sum_of(&read(pid, "io"), &["wchar:"]))
            .sum(),
        processes: members.len() as u64,
        write_ahead_log_bytes: logs.values().sum(),
        open_files,
    }
}
