//! Finds a bubblewrap that can do the job.

use std::path::PathBuf;

use hookproof_model::UserError;

#[derive(Clone, Debug)]
pub struct Bubblewrap {
    pub program: PathBuf,
    pub version: String,
}

impl Bubblewrap {
    pub fn find() -> Result<Self, UserError> {
        let install = "install bubblewrap 0.8 or newer, as with `sudo apt-get install bubblewrap`";
        if !cfg!(target_os = "linux") {
            return Err(UserError::new(
                "overlays need Linux",
                "audit on Linux, or give the server scratch data and use --allow-writes",
            ));
        }
        let program = which::which("bwrap").map_err(|_| {
            UserError::new("the sandbox needs bubblewrap, and `bwrap` is not on PATH", install)
        })?;
        let output = std::process::Command::new(&program)
            .arg("--version")
            .output()
            .map(|output| output.stdout)
            .unwrap_or_default();
        let found = Self {
            program,
            version: String::from_utf8_lossy(&output).trim().trim_start_matches("bubblewrap ").into(),
        };
        match found.is_from([0, 8]) {
            true => Ok(found),
            false => {
                Err(UserError::new(format!("the sandbox cannot use bubblewrap {}", found.version), install))
            }
        }
    }

    fn is_from(&self, version: [u32; 2]) -> bool {
        self.version.split('.').map(|number| number.parse().unwrap_or(0)).ge(version)
    }

    pub fn has_overlays(&self) -> bool {
        self.is_from([0, 11])
    }
}
