//! A JSON Lines log of calls, written by a thread of its own.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use super::{Record, Registration, events, json, observe};
use crate::lock;

/// Records are dropped while this much waits to be written: about 150,000 of them.
const MAX_QUEUED_BYTES: usize = 32 << 20;
/// How long the writer lets records gather, so that calls rarely have to wake it.
const BATCH_INTERVAL: Duration = Duration::from_millis(5);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);

/// Writes one line of JSON for every call in the process, until dropped.
///
/// A log that fails or stalls never fails or blocks a call. It [counts](Self::dropped) the records
/// that it had to drop, warns through `tracing`, and writes the count once it can write again.
/// Dropping it [flushes](Self::flush).
#[must_use = "the log stops when this is dropped"]
pub struct CallLog {
    shared: Arc<Shared>,
    registration: Option<Registration>,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    lines: Vec<u8>,
    /// Records ever queued, and how many of them have been written or lost.
    accepted: u64,
    settled: u64,
    dropped: u64,
    /// How many of the dropped records the log itself has owned up to.
    confessed: u64,
    last_error: Option<io::Error>,
    writer_is_idle: bool,
    is_closed: bool,
}

impl CallLog {
    /// Appends to the file at `path`, creating it if need be.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let file = File::options().append(true).create(true).open(path);
        let file = file.map_err(|error| {
            let message = format!("cannot open the call log {}: {error}", path.display());
            io::Error::new(error.kind(), message)
        })?;
        Self::start(Output {
            writer: file,
            is_mid_line: ends_mid_line(path).unwrap_or(false),
        })
    }

    /// Writes to anything else, such as standard output or a socket.
    pub fn to_writer(writer: impl Write + Send + 'static) -> io::Result<Self> {
        Self::start(Output {
            writer,
            is_mid_line: false,
        })
    }

    /// How many records were lost because the writer failed or fell behind.
    pub fn dropped(&self) -> u64 {
        lock(&self.shared.queue).dropped
    }

    /// Blocks until the calls that have ended are written, for five seconds at most.
    ///
    /// Fails if that time passes, or if a write has failed since the last flush.
    pub fn flush(&self) -> io::Result<()> {
        let queue = lock(&self.shared.queue);
        let target = queue.accepted;
        let (mut queue, wait) = (self.shared.changed)
            .wait_timeout_while(queue, FLUSH_TIMEOUT, |queue| queue.settled < target)
            .unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            let message = format!("{} records are still unwritten", target - queue.settled);
            return Err(io::Error::new(io::ErrorKind::TimedOut, message));
        }
        queue.last_error.take().map_or(Ok(()), Err)
    }

    fn start(output: Output<impl Write + Send + 'static>) -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let (for_writer, for_calls) = (Arc::clone(&shared), Arc::clone(&shared));
        thread::Builder::new()
            .name("retry-call-log".to_owned())
            .spawn(move || for_writer.write_until_closed(output))?;
        let registration = Some(observe(move |record: &Record| for_calls.enqueue(record)));
        Ok(Self {
            shared,
            registration,
        })
    }
}

impl Drop for CallLog {
    fn drop(&mut self) {
        if let Some(registration) = self.registration.take() {
            registration.remove();
        }
        if let Err(error) = self.flush() {
            events::log_is_dropping(&error);
        }
        lock(&self.shared.queue).is_closed = true;
        self.shared.changed.notify_all();
    }
}

impl Shared {
    fn enqueue(&self, record: &Record) {
        let line = json::call_line(record);
        let mut queue = lock(&self.queue);
        if queue.lines.len() >= MAX_QUEUED_BYTES {
            let is_news = queue.count_dropped(1);
            drop(queue);
            if is_news {
                events::log_is_dropping(&"its writer has fallen behind");
            }
            return;
        }
        queue.lines.extend_from_slice(&line);
        queue.accepted += 1;
        if mem::take(&mut queue.writer_is_idle) {
            self.changed.notify_all();
        }
    }

    fn write_until_closed(&self, mut output: Output<impl Write>) {
        while let Some((lines, accepted, to_confess)) = self.next_batch() {
            let confession = (to_confess > 0).then(|| json::dropped_line(to_confess));
            let confessed =
                confession.is_some_and(|line| output.write_lines(line.as_bytes()).is_ok());
            let written = output.write_lines(&lines);

            let mut queue = lock(&self.queue);
            queue.confessed += if confessed { to_confess } else { 0 };
            let mut news = None;
            if let Err((lost, error)) = written {
                news = queue.count_dropped(lost).then(|| error.to_string());
                queue.last_error = Some(error);
            }
            queue.settled = accepted;
            drop(queue);
            self.changed.notify_all();
            if let Some(cause) = news {
                events::log_is_dropping(&cause);
            }
            thread::sleep(BATCH_INTERVAL);
        }
    }

    /// The queued lines, the count of records accepted so far, and the drops not yet in the log.
    fn next_batch(&self) -> Option<(Vec<u8>, u64, u64)> {
        let is_idle = |queue: &mut Queue| {
            queue.writer_is_idle = queue.lines.is_empty() && !queue.is_closed;
            queue.writer_is_idle
        };
        let queue = self.changed.wait_while(lock(&self.queue), is_idle);
        let mut queue = queue.unwrap_or_else(PoisonError::into_inner);
        let lines = mem::take(&mut queue.lines);
        (!lines.is_empty()).then(|| (lines, queue.accepted, queue.dropped - queue.confessed))
    }
}

impl Queue {
    /// True for the first drops since the log last caught up, which deserve a warning.
    fn count_dropped(&mut self, records: u64) -> bool {
        let is_news = self.dropped == self.confessed;
        self.dropped += records;
        is_news
    }
}

struct Output<W> {
    writer: W,
    /// A write was cut short, so the next must start a new line or be unreadable too.
    is_mid_line: bool,
}

impl<W: Write> Output<W> {
    /// On failure, also says how many lines were not written whole.
    fn write_lines(&mut self, lines: &[u8]) -> Result<(), (u64, io::Error)> {
        let count = |lines: &[u8]| lines.iter().filter(|&&byte| byte == b'\n').count() as u64;
        if self.is_mid_line {
            self.writer
                .write_all(b"\n")
                .map_err(|error| (count(lines), error))?;
            self.is_mid_line = false;
        }
        let mut rest = lines;
        while !rest.is_empty() {
            match self.writer.write(rest) {
                Ok(0) => return Err((count(rest), io::ErrorKind::WriteZero.into())),
                Ok(written) => {
                    self.is_mid_line = rest[written - 1] != b'\n';
                    rest = &rest[written..];
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err((count(rest), error)),
            }
        }
        self.writer.flush().map_err(|error| (count(lines), error))
    }
}

/// Whether an earlier process died in the middle of a line.
fn ends_mid_line(path: &Path) -> io::Result<bool> {
    // Reading from a pipe or a terminal would block, or take someone else's input.
    if !fs::metadata(path)?.is_file() {
        return Ok(false);
    }
    let (mut file, mut last) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last != *b"\n")
}
