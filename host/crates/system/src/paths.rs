//! Paths as a server means them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use hookproof_model::View;

pub const SQLITE_HEADER: &[u8; 16] = b"SQLite format 3\0";

pub fn sidecar(database: &Path, ending: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(ending);
    path.into()
}

/// The database that a `-wal`, `-shm`, `-journal` or `.wal` file belongs to. Any other path stays.
pub fn database_of(view: &View, path: PathBuf) -> PathBuf {
    let is_database = |database: &&str| {
        let mut head = Vec::new();
        let read = open_regular(&view.locate(database.as_ref()))
            .and_then(|file| file.take(16).read_to_end(&mut head));
        // A new one is empty until its first transaction ends.
        read.is_ok() && (head.is_empty() || head == SQLITE_HEADER || super::duckdb::can_read(&head))
    };
    let database = path.to_str().and_then(|text| {
        ["-wal", "-shm", "-journal", ".wal"].iter().find_map(|ending| text.strip_suffix(ending))
    });
    database.filter(is_database).map(PathBuf::from).unwrap_or(path)
}

/// Whether an error says only that the path, or the process, is not there.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory | io::ErrorKind::InvalidFilename
    )
}

/// Never blocks, even if the path has become a FIFO since it was listed.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NONBLOCK.bits().cast_signed(),
    );
    let file = options.read(true).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
}

/// Follows `..` and links as the server would, even where the end of the path does not exist.
/// `None` for a loop of links.
pub fn resolve(view: &View, path: &Path) -> Option<PathBuf> {
    let mut resolved = PathBuf::new();
    let mut rest = path.to_owned();
    for _ in 0..40 {
        let mut steps = rest.components();
        let link = loop {
            match steps.next() {
                None => return Some(resolved),
                Some(Component::CurDir) => {}
                Some(Component::ParentDir) => drop(resolved.pop()),
                Some(step) => {
                    resolved.push(step);
                    if let (Component::Normal(_), Ok(target)) =
                        (step, std::fs::read_link(view.locate(&resolved)))
                        // In a sandbox of copies, what was not copied is a link to itself.
                        && (view.copied.is_empty() || target != resolved)
                    {
                        break target;
                    }
                }
            }
        };
        resolved.pop();
        rest = link.join(steps.as_path());
    }
    None
}
