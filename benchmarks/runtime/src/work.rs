//! The operations that are retried.

use std::future::poll_fn;
use std::hint::black_box;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Poll, Waker};
use std::{error, fmt, mem, net};

use retry_runtime::{Classify, TimedOut};
use tokio::net::UdpSocket;

#[derive(Debug, Classify)]
pub enum Fault {
    #[classify(throttled)]
    Busy,
    #[classify(timeout)]
    TimedOut,
}

impl From<TimedOut> for Fault {
    fn from(_: TimedOut) -> Self {
        Self::TimedOut
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

impl error::Error for Fault {}

pub type Answer = Result<u64, Fault>;

pub trait Work: Default + Send + Sync + 'static {
    fn attempt(&self) -> impl Future<Output = Answer> + Send;
}

#[derive(Default)]
pub struct Ready;

impl Work for Ready {
    async fn attempt(&self) -> Answer {
        black_box(Ok(1))
    }
}

/// Goes through the scheduler once, as a call does whose answer comes from the network.
#[derive(Default)]
pub struct PendingOnce;

impl Work for PendingOnce {
    async fn attempt(&self) -> Answer {
        let mut polled = false;
        poll_fn(|context| {
            if mem::replace(&mut polled, true) {
                return Poll::Ready(black_box(Ok(1)));
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await
    }
}

/// Like [`PendingOnce`], but the scheduler also turns its timer driver before the task runs again.
#[derive(Default)]
pub struct YieldsOnce;

impl Work for YieldsOnce {
    async fn attempt(&self) -> Answer {
        tokio::task::yield_now().await;
        black_box(Ok(1))
    }
}

/// Pending until `CALLS` are, whichever order the scheduler runs their tasks in.
#[derive(Default)]
pub struct Gathers<const CALLS: usize>;

impl<const CALLS: usize> Work for Gathers<CALLS> {
    async fn attempt(&self) -> Answer {
        static GATHERED: Mutex<Vec<Waker>> = Mutex::new(Vec::new());
        let mut polled = false;
        poll_fn(|context| {
            if mem::replace(&mut polled, true) {
                return Poll::Ready(black_box(Ok(1)));
            }
            let mut gathered = GATHERED.lock().expect("no task panics");
            gathered.push(context.waker().clone());
            if gathered.len() == CALLS {
                gathered.drain(..).for_each(Waker::wake);
            }
            Poll::Pending
        })
        .await
    }
}

/// Sends itself a datagram over loopback, and waits for it.
pub struct Loopback(UdpSocket);

impl Default for Loopback {
    fn default() -> Self {
        let open = || {
            let socket = net::UdpSocket::bind("127.0.0.1:0")?;
            socket.connect(socket.local_addr()?)?;
            socket.set_nonblocking(true)?;
            UdpSocket::from_std(socket)
        };
        Self(open().expect("loopback is up"))
    }
}

impl Work for Loopback {
    async fn attempt(&self) -> Answer {
        // Finding nothing to read makes tokio wait for the system's next word on the socket.
        let _ = self.0.try_recv(&mut [0]);
        self.0.send(&[1]).await.expect("loopback is up");
        Ok(self.0.recv(&mut [0]).await.expect("loopback is up") as u64)
    }
}

/// Does `W`, and then fails three times in four.
#[derive(Default)]
pub struct FailsThreeTimes<W>(AtomicU32, W);

impl<W: Work> Work for FailsThreeTimes<W> {
    async fn attempt(&self) -> Answer {
        self.1.attempt().await?;
        match self.0.fetch_add(1, Relaxed) % 4 {
            3 => Ok(1),
            _ => Err(Fault::Busy),
        }
    }
}
