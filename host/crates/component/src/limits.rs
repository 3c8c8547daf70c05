//! Holds a running component to its limits on time, memory and printing.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use wasmtime::ResourceLimiter;

/// Measures the time that a component spends by itself, as opposed to waiting for the host.
pub struct Stopwatch(Mutex<(Duration, Option<Instant>)>);

impl Stopwatch {
    pub fn started() -> Arc<Self> {
        Arc::new(Self(Mutex::new((Duration::ZERO, Some(Instant::now())))))
    }

    fn laps(&self) -> MutexGuard<'_, (Duration, Option<Instant>)> {
        self.0.lock()
    }

    fn elapsed(&self) -> Duration {
        let (counted, running_since) = *self.laps();
        counted + running_since.map(|since| since.elapsed()).unwrap_or_default()
    }

    pub async fn paused_for<T>(&self, waiting: impl Future<Output = T>) -> T {
        let counted = self.elapsed();
        *self.laps() = (counted, None);
        let outcome = waiting.await;
        self.laps().1 = Some(Instant::now());
        outcome
    }

    pub async fn reaches(&self, limit: Duration) {
        while let Some(left) = limit.checked_sub(self.elapsed()) {
            tokio::time::sleep(left.max(Duration::from_millis(10))).await;
        }
    }
}

/// Caps the sum of a component's memories and tables.
pub struct MemoryCap {
    pub left: usize,
    /// A guest that is refused memory traps with no word of why.
    pub was_hit: bool,
}

impl MemoryCap {
    fn grow(&mut self, bytes: usize) -> bool {
        let fits = bytes <= self.left;
        self.left -= if fits { bytes } else { 0 };
        self.was_hit |= !fits;
        fits
    }
}

impl ResourceLimiter for MemoryCap {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(self.grow(desired - current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(self.grow((desired - current).saturating_mul(size_of::<usize>())))
    }
}

/// One of a component's output streams. Only its end is kept.
#[derive(Clone, Default)]
pub struct Printed(Arc<Mutex<Vec<u8>>>);

impl Printed {
    const KEPT: usize = 16 << 10;

    pub fn append(&self, bytes: &[u8]) {
        let mut kept = self.0.lock();
        kept.extend_from_slice(&bytes[bytes.len().saturating_sub(Self::KEPT)..]);
        let excess = kept.len().saturating_sub(Self::KEPT);
        kept.drain(..excess);
    }

    pub fn text(&self) -> String {
        let kept = self.0.lock();
        // The first line may have lost its start, and with it a part of a secret.
        let start =
            if kept.len() < Self::KEPT { 0 } else { memchr::memchr(b'\n', &kept).unwrap_or(kept.len()) };
        String::from_utf8_lossy(&kept[start..]).into()
    }
}

impl tokio::io::AsyncWrite for Printed {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<std::io::Result<usize>> {
        self.append(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<std::io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<std::io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
