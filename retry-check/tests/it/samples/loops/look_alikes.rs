use std::io::{BufRead, ErrorKind, Read, Result};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;
use tokio::time::{sleep, timeout};

const PAUSE: Duration = Duration::from_millis(10);

async fn send() -> Result<u8> { todo!() }
async fn status() -> Result<Option<u8>> { todo!() }
async fn page(cursor: Option<u8>) -> Result<Option<u8>> { todo!() }
async fn to(address: &str) -> Result<u8> { todo!() }
async fn sized(length: usize) -> Result<u8> { todo!() }
async fn is_ready() -> bool { todo!() }

async fn the_one_retry() {
    for _ in 0..2 { if send().await.is_ok() { break; } } //~ 2
}

async fn poll() -> Result<u8> {
    for _retries in 0..30 {
        if let Some(done) = status().await? { return Ok(done); }
        sleep(PAUSE).await;
    }
    todo!()
}

async fn poll_by_match() -> Result<u8> {
    loop {
        match status().await { Ok(Some(done)) => return Ok(done), Ok(None) => sleep(PAUSE).await, Err(error) => return Err(error) }
    }
}

async fn poll_of_a_condition() {
    for _attempt in 0..30 { if is_ready().await { break; } sleep(PAUSE).await; }
}

async fn pagination() -> Result<()> {
    let mut cursor = None;
    loop {
        match page(cursor).await { Ok(None) => return Ok(()), Ok(next) => cursor = next, Err(error) => return Err(error) }
    }
}

async fn periodic_worker(stop: &AtomicU32) {
    let mut failures = 0;
    loop {
        match send().await { Ok(_) => failures = 0, Err(_) if failures > 5 => return, Err(_) => failures += 1 }
        if stop.load(SeqCst) == 1 { break; }
        sleep(PAUSE).await;
    }
}

async fn paced_by_a_cancellation(token: tokio::sync::Notify) {
    loop {
        let _ = send().await;
        if timeout(PAUSE, token.notified()).await.is_ok() { break; }
    }
}

async fn supervisor() {
    loop {
        let Ok(_session) = send().await else { sleep(PAUSE).await; continue };
        while status().await.is_ok_and(|message| message.is_some()) {}
    }
}

async fn fallback(addresses: &[&str]) {
    for address in addresses { if to(address).await.is_ok() { break; } }
}

async fn fallback_by_index(addresses: &[&str]) {
    for i in 0..addresses.len() { if to(addresses[i]).await.is_ok() { break; } }
}

async fn fallback_by_popping(mut addresses: Vec<&str>) {
    while let Some(address) = addresses.pop() { if to(address).await.is_ok() { break; } }
}

async fn free_name() {
    for n in 0..100 { if to(&format!("name-{n}")).await.is_ok() { break; } }
}

async fn free_port() {
    for port in 8000..8100 { if tokio::net::TcpListener::bind(("localhost", port)).await.is_ok() { break; } }
}

async fn growing_request() {
    let mut length = 1;
    while length < 64 { match sized(length).await { Ok(_) => break, Err(_) => length += 1 } }
}

async fn edited_candidate(text: &str) {
    for (index, _) in text.char_indices() {
        let mut candidate = text.to_owned();
        candidate.insert(index, '@');
        if to(&candidate).await.is_ok() { return; }
    }
}

async fn batch(jobs: &[&str]) {
    for job in jobs { if let Err(error) = to(job).await { eprintln!("{error}"); continue; } }
}

async fn accepting(listener: tokio::net::TcpListener) {
    loop { match listener.accept().await { Ok(_) => break, Err(_) => sleep(PAUSE).await } }
}

async fn receiving(mut events: tokio::sync::broadcast::Receiver<u8>) -> u8 {
    loop { if let Ok(event) = events.recv().await { return event; } }
}

fn compare_and_swap(value: &AtomicU32) {
    let mut seen = value.load(SeqCst);
    while let Err(now) = value.compare_exchange_weak(seen, seen + 1, SeqCst, SeqCst) { seen = now; }
}

fn lock_wait(lock: &std::sync::Mutex<u8>) {
    for _ in 0..100 { if lock.try_lock().is_ok() { break; } std::thread::sleep(PAUSE); }
}

fn interrupted(path: &str) -> Result<std::fs::File> {
    loop { match std::fs::File::open(path) { Err(error) if error.kind() == ErrorKind::Interrupted => continue, other => return other } }
}

fn prompt() -> u8 {
    loop {
        let mut line = String::new();
        std::io::stdin().read_line(&mut line).unwrap();
        if let Ok(number) = line.trim().parse() { return number; }
    }
}

async fn slow_future_watch() -> Result<u8> {
    let mut future = std::pin::pin!(send());
    loop { match timeout(PAUSE, &mut future).await { Ok(result) => return result, Err(_) => eprintln!("slow") } }
}

enum Permit { Granted, RetryAfter(Duration) }
fn permit() -> Permit { todo!() }

async fn rate_limiter() {
    loop { match permit() { Permit::Granted => return, Permit::RetryAfter(wait) => sleep(wait).await } }
}

async fn converse() -> Result<std::ops::ControlFlow<()>> { todo!() }

async fn dialogue() {
    for _ in 0..20 {
        match converse().await { Ok(std::ops::ControlFlow::Continue(())) => sleep(PAUSE).await, _ => break }
    }
}

async fn restart_after_a_panic() {
    while let Err(_) = std::panic::AssertUnwindSafe(send()).catch_unwind().await {}
}
