//! The services in a sandbox. Its launcher starts them, and speaks with the host through files.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hookproof_model::Service;

pub struct Services {
    pub list: Vec<Service>,
    /// The host's side of the folder that the launcher knows as `$0`.
    folder: PathBuf,
    /// A FIFO on which the launcher waits for a line. `None` without services.
    go: Option<File>,
}

impl Services {
    pub(super) fn new(list: &[Service], folder: &Path) -> io::Result<Self> {
        let open = || File::options().read(true).write(true).open(folder.join("go"));
        Ok(Self { list: list.into(), folder: folder.into(), go: (!list.is_empty()).then(open).transpose()? })
    }

    /// A shell script that runs the server, `"$@"`, once each service is ready. `before_server` comes just before that.
    pub(super) fn script(&self, before_server: &str) -> String {
        let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
        let mut script = String::from(r#"exec 3<"$0/go"; : >"$0/up"; "#);
        for (index, Service { launch, .. }) in self.list.iter().enumerate() {
            let words: Vec<String> =
                [&launch.program].into_iter().chain(&launch.args).map(|word| quoted(word)).collect();
            script += &format!(
                r#"(cd {} && {}; echo $? >"$0/{index}.status") 3<&- </dev/null >"$0/{index}.output" 2>&1 & read -r _ <&3; "#,
                quoted(&launch.cwd.to_string_lossy()),
                words.join(" ")
            );
        }
        script
            + before_server
            + r#" "$@" 3<&-; status=$?; [ ! -e "$0/linger" ] || { : >"$0/exited"; read -r _ <&3; }; exit $status"#
    }

    /// Removes what an earlier start left.
    pub fn reset(&self) {
        #[cfg(target_os = "linux")]
        if let Some(go) = &self.go {
            let unread = rustix::io::ioctl_fionread(go).unwrap_or(0);
            let _ = io::copy(&mut io::Read::take(go, unread), &mut io::sink());
        }
        let statuses = (0..self.list.len()).map(|index| format!("{index}.status"));
        for name in ["up", "linger", "exited"].map(String::from).into_iter().chain(statuses) {
            // Most are not there.
            let _ = std::fs::remove_file(self.folder.join(name));
        }
    }

    pub fn has_started(&self) -> bool {
        self.folder.join("up").exists()
    }

    /// `None` while it runs.
    pub fn exit_status(&self, index: usize) -> Option<String> {
        let status = std::fs::read_to_string(self.folder.join(format!("{index}.status"))).ok()?;
        status.strip_suffix('\n').map(|status| format!("exit status: {status}"))
    }

    pub fn output(&self, index: usize) -> io::Result<File> {
        File::open(self.folder.join(format!("{index}.output")))
    }

    /// Lets the launcher take its next step.
    pub fn go_on(&self) -> io::Result<()> {
        self.go.iter().try_for_each(|mut go| go.write_all(b"\n"))
    }

    /// Keeps the services running after the server has exited, until [`Self::go_on`].
    pub fn linger(&self) -> io::Result<()> {
        File::create(self.folder.join("linger")).map(drop)
    }

    pub fn has_server_exited(&self) -> bool {
        self.folder.join("exited").exists()
    }
}
