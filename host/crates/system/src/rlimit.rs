//! The limits that the system sets this process.

use hookproof_model::UserError;

/// Threads and their allocators reserve far more than they use, and one that cannot start is a panic.
const LEAST_ADDRESS_SPACE: u64 = 2 << 30;

/// In bytes. `None` if there is no limit.
pub fn address_space() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(unix))]
    None
}

pub fn require_address_space() -> Result<(), UserError> {
    match address_space().filter(|bytes| *bytes < LEAST_ADDRESS_SPACE) {
        Some(bytes) => Err(UserError::new(
            format!(
                "the address space is limited to {} MiB, and hookproof needs {} MiB",
                bytes >> 20,
                LEAST_ADDRESS_SPACE >> 20
            ),
            "raise it with `ulimit -v`. Little of it is used, so limit the memory with a cgroup instead",
        )),
        None => Ok(()),
    }
}
