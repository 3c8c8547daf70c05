//! The real files that hooks have changed, where there is no sandbox.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use hookproof_analysis::is_bookkeeping;
use hookproof_system::Environment;

use crate::real_data::samples_named_in;

pub struct RealFiles {
    /// Those that were opened for writing, each with whether it was there before.
    touched: HashMap<PathBuf, bool>,
    since: SystemTime,
}

impl RealFiles {
    pub fn from_now() -> Self {
        // File times lag behind the clock.
        Self { touched: HashMap::new(), since: SystemTime::now() - Duration::from_millis(20) }
    }

    pub fn read_trace_of(&mut self, environment: &Environment) {
        let Some(seen) = environment.tracer().map(|tracer| tracer.drain()) else { return };
        for path in seen.touched.into_keys() {
            let existed = !seen.absent.contains(&path);
            self.touched.entry(path).or_insert(existed);
        }
    }

    pub fn changed(&self) -> impl Iterator<Item = String> {
        let has_changed = |(path, existed): &(&PathBuf, &bool)| match path.symlink_metadata() {
            Ok(file) => !**existed || file.modified().is_ok_and(|modified| modified >= self.since),
            Err(_) => **existed,
        };
        let changed = self.touched.iter().filter(has_changed).map(|(path, _)| path.display().to_string());
        changed.filter(|path| !is_bookkeeping(path, &[]) || !samples_named_in(path.as_ref()).is_empty())
    }
}
