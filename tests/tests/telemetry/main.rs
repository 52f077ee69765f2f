//! Records, `tracing` and the call log. Their sinks are process-wide, so these tests take turns.

mod call_log;
mod events;
mod records;

use std::io::{self, Write};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use tracing::Level;

/// Bytes that a test can read while a sink writes them.
#[derive(Clone, Default)]
struct Buffer(Arc<Mutex<Vec<u8>>>);

impl Buffer {
    fn take(&self) -> String {
        String::from_utf8(std::mem::take(&mut self.0.lock().unwrap())).unwrap()
    }
}

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Waits for the other tests, and gives what `tracing` prints from now on.
fn take_turn() -> MutexGuard<'static, Buffer> {
    static TRACED: LazyLock<Mutex<Buffer>> = LazyLock::new(|| {
        let buffer = Buffer::default();
        let writer = buffer.clone();
        tracing_subscriber::fmt()
            .with_max_level(Level::DEBUG)
            .with_ansi(false)
            .without_time()
            .with_writer(move || writer.clone())
            .init();
        Mutex::new(buffer)
    });
    let traced = TRACED.lock().unwrap_or_else(PoisonError::into_inner);
    traced.take();
    traced
}

fn paused<F: Future>(future: F) -> F::Output {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap()
        .block_on(future)
}
