use std::os::unix::fs::symlink;

use super::*;

/// A home with a project in it.
struct Machine {
    top: PathBuf,
    _folder: TempDir,
}

impl Machine {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let machine = Self { top: folder.path().real_path().unwrap(), _folder: folder };
        for file in [
            "home/app/notes.md",
            "home/app/node_modules/a/index.js",
            "home/app/.git/objects/ab/cd",
            "home/.rules/list",
            "tmp/x",
        ] {
            fs::create_dir_all(machine.path(file).parent().unwrap()).unwrap();
            fs::write(machine.path(file), "real").unwrap();
        }
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.top.join(name)
    }

    fn copies(&self) -> Copies {
        let wanted = Wanted { project: Some(self.path("home/app")), ..Wanted::default() };
        Copies::around(&wanted, Some(self.path("home")), self.path("tmp")).unwrap()
    }
}

#[test]
fn packages_and_objects_are_borrowed_and_the_rest_is_copied() {
    let machine = Machine::new();
    let copies = machine.copies();
    let copy = |name| copies.view.locate(&machine.path(name));
    let links =
        ["home/app/notes.md", "home/app/node_modules", "home/.rules"].map(|name| copy(name).is_symlink());
    assert_eq!(links, [false, true, true]);
    assert!(
        copy("home/app/.git/objects/info/alternates").is_file() && !copy("home/app/.git/objects/ab").exists()
    );
}

#[test]
fn what_was_made_changed_or_deleted_is_found() {
    let machine = Machine::new();
    let copies = machine.copies();
    assert!(copies.written_paths().unwrap().is_empty());
    let [changed, made, deleted] =
        ["home/app/notes.md", "home/app/x", "home/app/node_modules"].map(|name| machine.path(name));
    fs::write(copies.view.locate(&changed), "fake").unwrap();
    fs::write(copies.view.locate(&made), "").unwrap();
    fs::remove_file(copies.view.locate(&deleted)).unwrap();
    let mut written = copies.written_paths().unwrap();
    written.sort();
    assert_eq!(written, [deleted, changed, made]);
}

#[test]
fn the_host_writes_through_no_link_to_a_real_file() {
    let machine = Machine::new();
    symlink(machine.path("home/.rules/list"), machine.path("home/app/link")).unwrap();
    let copies = machine.copies();
    for name in ["home/app/node_modules/a/index.js", "home/.rules/list", "home/app/link"] {
        fs::write(copies.writable(&machine.path(name)).unwrap(), "fake").unwrap();
        assert_eq!(fs::read_to_string(machine.path(name)).unwrap(), "real", "{name}");
    }
    assert!(copies.writable(&machine.path("elsewhere")).is_err());
}

#[test]
fn only_whole_paths_are_moved_in_a_text() {
    let machine = Machine::new();
    let copies = machine.copies();
    let (home, root) = (machine.path("home").display().to_string(), copies.root().display().to_string());
    let text = format!("cp {home}/a '{home}' {home}s /other{home}");
    assert_eq!(copies.moved(&text), format!("cp {root}{home}/a '{root}{home}' {home}s /other{home}"));
    assert_eq!(copies.moved_back(&copies.moved(&text)), text);
}
