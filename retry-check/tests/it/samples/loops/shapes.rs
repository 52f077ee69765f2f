//: reqwest = "0.13"
use reqwest::StatusCode;
use std::io::Result;
use std::ops::ControlFlow;
use std::time::Duration;
use tokio::time::{sleep, timeout};

const PAUSE: Duration = Duration::from_millis(10);

async fn send() -> Result<u8> { todo!() }
async fn numbered(attempt: u32) -> Result<u8> { todo!() }
fn blocking() -> Result<u8> { todo!() }

async fn under_an_attempt_timeout() {
    for _ in 0..3 { if let Ok(Ok(_)) = timeout(PAUSE, send()).await { return; } } //~ 3
}

async fn in_an_async_block() {
    for _ in 0..3 { //~ 3
        let outcome: Result<()> = async { send().await?; send().await?; Ok(()) }.await;
        if outcome.is_ok() { break; }
    }
}

async fn in_a_select(stop: tokio::sync::oneshot::Receiver<()>) {
    for _ in 0..3 { //~ 3
        tokio::select! {
            result = send() => match result { Ok(_) => return, Err(_) => continue },
            _ = &mut stop => return,
        }
    }
}

async fn by_a_pattern_macro() {
    for _ in 0..3 { if matches!(send().await, Ok(_)) { break; } } //~ 3
}

async fn through_an_option() -> Option<u8> {
    for _ in 0..3 { if let Some(value) = send().await.ok() { return Some(value); } } //~ 3
    None
}

async fn told_its_number() {
    for attempt in 1..=3 { if numbered(attempt).await.is_ok() { break; } } //~ 3
}

fn without_awaiting() {
    for _ in 0..3 { //~ 3
        if blocking().is_ok() { return; }
        std::thread::sleep(PAUSE);
    }
}

async fn on_a_status(client: &reqwest::Client) -> reqwest::Result<reqwest::Response> {
    loop { //~ unlimited
        let response = client.get("url").send().await?;
        if response.status() != StatusCode::TOO_MANY_REQUESTS { return Ok(response); }
        sleep(PAUSE).await;
    }
}

async fn on_a_status_pattern(client: &reqwest::Client) -> reqwest::Result<()> {
    for _ in 0..4 { //~ 4
        match client.get("url").send().await?.status().as_u16() { 429 | 503 => sleep(PAUSE).await, _ => break }
    }
    Ok(())
}

async fn on_a_range_of_statuses(client: &reqwest::Client) -> reqwest::Result<()> {
    for _ in 0..4 { //~ 4
        match client.get("url").send().await?.status().as_u16() { 500..=599 => sleep(PAUSE).await, _ => break }
    }
    Ok(())
}

async fn on_a_status_class(client: &reqwest::Client) -> reqwest::Result<()> {
    for _ in 0..5 { //~ 5
        let status = client.get("url").send().await?.status();
        if status.is_success() { break; }
    }
    Ok(())
}

struct Reply { unprocessed_items: Vec<u8>, error: Option<String> }
async fn write_batch(items: &[u8]) -> Result<Reply> { todo!() }

async fn on_leftovers(mut items: Vec<u8>) -> Result<()> {
    for _ in 0..5 { //~ 5
        let reply = write_batch(&items).await?;
        if reply.unprocessed_items.is_empty() { return Ok(()); }
        items = reply.unprocessed_items;
    }
    Ok(())
}

async fn on_an_error_in_the_reply(items: &[u8]) -> Result<()> {
    for _ in 0..5 { //~ 5
        if let Some(error) = write_batch(items).await?.error { eprintln!("{error}"); continue; }
        break;
    }
    Ok(())
}

enum Decision { Stop, Again(Duration) }
struct Judge;
impl Judge {
    fn decide(&mut self, result: &Result<u8>) -> Decision { todo!() }
    async fn pause(&mut self) {}
}

async fn as_a_state_object_decides(mut judge: Judge) -> Result<u8> {
    loop { //~ unknown
        let result = send().await;
        match judge.decide(&result) { Decision::Stop => return result, Decision::Again(wait) => sleep(wait).await }
    }
}

async fn step() -> ControlFlow<u8, std::io::Error> { todo!() }

async fn by_control_flow(judge: &mut Judge) -> u8 {
    loop { //~ unlimited
        match step().await { ControlFlow::Break(value) => return value, ControlFlow::Continue(_) => sleep(PAUSE).await }
    }
}

async fn to(address: &str) -> Result<u8> { todo!() }

async fn around_a_fallback(addresses: &[&str]) {
    'rounds: for _ in 0..3 { //~ 3
        for address in addresses { if to(address).await.is_ok() { break 'rounds; } }
    }
}

async fn inside_a_work_loop(jobs: Vec<&str>) {
    for job in jobs {
        for _ in 0..2 { if to(job).await.is_ok() { break; } } //~ 2
    }
}

struct Link;
impl Link {
    async fn open() -> Result<Self> { todo!() }
    async fn ask(&mut self) -> Result<u8> { todo!() }
}

async fn reconnecting(mut link: Link) -> Result<u8> {
    loop { //~ unlimited
        match link.ask().await { Ok(value) => return Ok(value), Err(_) => link = Link::open().await? }
    }
}

async fn kept_for_after_the_loop() -> Option<u8> {
    let mut found = None;
    let mut attempts = 0;
    while found.is_none() && attempts < 3 { //~ 3
        match send().await { Ok(value) => found = Some(value), Err(_) => attempts += 1 }
    }
    found
}

async fn delivered() -> bool {
    match send().await { Ok(_) => true, Err(_) => false }
}

// A known miss: nothing tells this from a poll of a condition.
async fn failure_as_false() {
    for _ in 0..3 {
        if delivered().await { return; }
        sleep(PAUSE).await;
    }
}

async fn or_after_losing_a_race(epoch: &std::sync::atomic::AtomicU8) -> Result<u8> {
    for _ in 0..3 { //~ 3
        let opened = match send().await {
            Ok(opened) => opened,
            Err(error) if error.to_string() == "contended" => continue,
            Err(error) => return Err(error),
        };
        if epoch.load(std::sync::atomic::Ordering::SeqCst) == opened { return Ok(opened); }
    }
    todo!()
}

async fn get(address: &str, attempt: u32) -> Result<u8> { todo!() }

async fn told_its_number_by_a_function_called_get() {
    for n in 0..3 { if get("address", n).await.is_ok() { break; } } //~ 3
}
