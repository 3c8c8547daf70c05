//! The `read` grant.

use super::*;

fn planted_write(action: &str, path: &str, step: Value, place: &str) {
    let scratch = Scratch::new();
    scratch.write("state/note.txt", "milk");
    let database = rusqlite::Connection::open(scratch.path("state/notes.db")).unwrap();
    database.execute_batch("create table notes (text); insert into notes values ('milk')").unwrap();
    let probe = json!({ "config": told(action, text(scratch.path(path))) });
    let writes = json!({ "steps": [step] });

    let granted = probe.clone().with(json!({ "grants": { "read": ["../state"] } }));
    watch(&scratch, json!({}), granted.clone(), &[]).passes("it", "side-effects");
    let run = watch(&scratch, writes.clone(), granted, &[]);
    run.exits(1).finds("it", "side-effects", "FAIL", &["SIDE-001"]);
    assert!(run.evidence("it", "SIDE-001").to_string().contains(place), "{run}");
    fails_alone(&watch(&scratch, writes, probe, &[]), "it", "side-effects", "SIDE-003", "grants.read");
}

cases! { planted_write:
    a_file_is_read_only_by_grant("read", "state/note.txt", json!(["append", "note.txt", "!"]), "milk!");
    a_folder_is_walked_only_by_grant("walk", "state", json!(["write", "new.txt", "eggs"]), "new.txt");
    a_database_is_read_only_by_grant(
        "sqlite", "state/notes.db", json!(["sql", "notes.db", "insert into notes values ('eggs')"]), "eggs");
}

/// Has both probes read one path, with `state` granted.
fn reading(scratch: &Scratch, path: &str) -> [Run; 2] {
    let (path, grant) = (text(scratch.path(path)), ["--read", &text(scratch.path("state"))]);
    [(PROBE, told("read", &*path)), (WASI_PROBE, json!(format!("read {path}")))]
        .map(|(component, config)| snapshot(scratch, component, config, &grant))
}

#[cfg(unix)]
fn path_is_open(path: &str, is_open: bool) {
    let scratch = Scratch::new();
    for file in ["state/note.txt", "home/note.txt", "state-two/note.txt"] {
        scratch.write(file, "the content");
    }
    let links = [("inside", "note.txt".into()), ("up", "../home".into()), ("out", scratch.path("home"))];
    for (name, target) in links {
        std::os::unix::fs::symlink::<PathBuf, _>(target, scratch.path("state").join(name)).unwrap();
    }
    for run in reading(&scratch, path) {
        match is_open {
            true => run.exits(0).says("the content"),
            false => run.exits(2).says("grants.read").never_says("the content"),
        };
    }
}

#[cfg(unix)]
cases! { path_is_open:
    a_file_inside("state/note.txt", true);
    a_link_that_stays_inside("state/inside", true);
    not_another_folder("home/note.txt", false);
    not_a_folder_whose_name_starts_alike("state-two/note.txt", false);
    not_by_dots("state/../home/note.txt", false);
    not_by_a_relative_link("state/up/note.txt", false);
    not_by_an_absolute_link("state/out/note.txt", false);
}

#[test]
fn a_relative_path_is_refused_as_such() {
    let run = snapshot(&Scratch::new(), PROBE, told("read", "note.txt"), &["--read", "."]);
    run.exits(2).says("relative path").never_says("grants.read");
}

#[test]
fn wasi_has_no_files_without_a_grant() {
    let scratch = Scratch::new();
    let config = json!(format!("read {}", text(scratch.write("project/note.txt", "the content"))));
    snapshot(&scratch, WASI_PROBE, config, &[]).exits(2).says("grants.read").never_says("the content");
}

#[test]
fn the_grant_allows_no_write() {
    let scratch = Scratch::new();
    scratch.write("state/note.txt", "milk");
    for (action, file) in [("write", "note.txt"), ("write", "new.txt"), ("remove", "note.txt")] {
        let config = json!(format!("{action} {}", text(scratch.path("state").join(file))));
        let grant = ["--read", &text(scratch.path("state"))];
        snapshot(&scratch, WASI_PROBE, config, &grant).exits(2).says("cannot write");
    }
    assert_eq!(scratch.read("state/note.txt"), "milk");
    assert!(!scratch.path("state/new.txt").exists());
}
