//! The cache of compiled code.

use super::*;

fn start(scratch: &Scratch, component: &str, config: Value) -> Running {
    let mut command = scratch.hookproof(&["probe", component, "--config", &config.to_string()]);
    Running::start(command.env("HOOKPROOF_CACHE_DIR", scratch.path("cache")))
}

#[track_caller]
fn probe_works(scratch: &Scratch) {
    start(scratch, PROBE, told("nothing", "")).finish().exits(0).says("seen = still");
}

fn only_entry(scratch: &Scratch) -> PathBuf {
    let mut entries: Vec<_> =
        fs::read_dir(scratch.path("cache")).unwrap().map(|it| it.unwrap().path()).collect();
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries.remove(0)
}

#[test]
fn an_entry_is_used_again() {
    let scratch = Scratch::new();
    probe_works(&scratch);
    // An entry that is compiled again is a new file, which the second name would not lead to.
    fs::hard_link(only_entry(&scratch), scratch.path("same")).unwrap();
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_600_000_000);
    fs::File::options().write(true).open(scratch.path("same")).unwrap().set_modified(long_ago).unwrap();
    probe_works(&scratch);
    assert!(fs::metadata(scratch.path("same")).unwrap().modified().unwrap() > long_ago);
}

fn is_a_miss(damage: fn(&mut Vec<u8>)) {
    let scratch = Scratch::new();
    probe_works(&scratch);
    let entry = only_entry(&scratch);
    let mut bytes = fs::read(&entry).unwrap();
    damage(&mut bytes);
    fs::write(&entry, &bytes).unwrap();
    probe_works(&scratch);
    assert!(fs::read(&entry).unwrap() != bytes, "the entry was not replaced");
}

cases! { is_a_miss:
    an_empty_entry(Vec::clear);
    a_cut_entry(|bytes| bytes.truncate(4096));
    an_entry_with_a_flipped_byte(|bytes| bytes[20_000] ^= 0xff);
}

#[test]
fn the_entry_of_another_component_is_a_miss() {
    let (scratch, other) = (Scratch::new(), Scratch::new());
    probe_works(&scratch);
    start(&other, WASI_PROBE, json!("env SAMPLE")).finish().exits(0);
    fs::copy(only_entry(&other), only_entry(&scratch)).unwrap();
    probe_works(&scratch);
}

#[test]
fn several_runs_fill_one_cache_at_once() {
    let scratch = Scratch::new();
    let runs = [(); 4].map(|()| start(&scratch, PROBE, told("nothing", "")));
    for run in runs {
        run.finish().exits(0).says("seen = still");
    }
    only_entry(&scratch);
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let scratch = Scratch::new();
    scratch.write("cache", "a file in place of the folder");
    probe_works(&scratch);
}
