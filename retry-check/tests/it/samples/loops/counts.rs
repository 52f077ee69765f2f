use std::io::Result;
use std::time::{Duration, Instant};
use tokio::time::sleep;

const PAUSE: Duration = Duration::from_millis(10);
const TRIES: u32 = 2 + 3;
const WAITS: [Duration; 3] = [PAUSE, PAUSE, PAUSE];

async fn send() -> Result<()> { todo!() }

struct Settings { tries: u32 }

impl Settings {
    const MOST: usize = 6;

    async fn by_associated_constant(&self) {
        for _ in 0..Self::MOST { if send().await.is_ok() { break; } } //~ 6
    }

    async fn by_field(&self) {
        for _ in 0..self.tries { if send().await.is_ok() { break; } } //~ unknown
    }
}

async fn ranges() {
    for _ in 0..3 { if send().await.is_ok() { break; } } //~ 3
}

async fn inclusive_range() {
    for _ in 0..=TRIES { if send().await.is_ok() { return; } } //~ 6
}

async fn reversed_range() {
    for left in (0..4).rev() { //~ 4
        match send().await { Ok(()) => return, Err(_) => println!("{left} left") }
    }
}

async fn range_with_an_earlier_limit() -> Result<()> {
    for attempt in 1.. { //~ 4
        match send().await { Ok(()) => break, Err(error) if attempt == 4 => return Err(error), Err(_) => {} }
    }
    Ok(())
}

async fn list_of_waits() {
    for wait in WAITS { //~ 3
        if send().await.is_ok() { return; }
        sleep(wait).await;
    }
}

async fn borrowed_list_of_waits() {
    for seconds in [1, 2, 4, 8].iter() { //~ 4
        if send().await.is_ok() { return; }
        sleep(Duration::from_secs(*seconds)).await;
    }
}

async fn last_attempt_after_the_loop() -> Result<()> {
    for _ in 0..2 { if let Ok(value) = send().await { return Ok(value); } } //~ 3
    send().await
}

async fn first_attempt_before_the_loop() -> Result<()> {
    let mut result = send().await;
    let mut retries = 0;
    while result.is_err() && retries < 3 { //~ 4
        result = send().await;
        retries += 1;
    }
    result
}

async fn counted_before_the_attempt() -> Result<()> {
    let mut attempt = 0;
    loop { //~ 5
        attempt += 1;
        match send().await { Err(_) if attempt < TRIES => continue, result => return result }
    }
}

async fn counted_after_the_test() -> Result<()> {
    let mut retries = 0;
    loop { //~ 7
        match send().await {
            Ok(()) => return Ok(()),
            Err(error) => {
                if retries > TRIES { return Err(error); }
                retries = retries + 1;
            }
        }
    }
}

async fn counting_down() -> Result<()> {
    let mut left = 3_u8;
    loop { //~ 3
        let Err(error) = send().await else { return Ok(()) };
        left -= 1;
        if left == 0 { break Err(error); }
    }
}

async fn counting_down_with_a_check() -> Result<()> {
    let mut left = 2_u8;
    loop { //~ 3
        let Err(error) = send().await else { return Ok(()) };
        left = match left.checked_sub(1) { Some(fewer) => fewer, None => return Err(error) };
    }
}

async fn two_thresholds() -> Result<()> {
    let mut failures = 0;
    loop { //~ 101
        match send().await {
            Ok(()) => return Ok(()),
            Err(_) if failures < 10 => {}
            Err(_) if failures < 100 => eprintln!("still failing"),
            Err(error) => return Err(error),
        }
        failures += 1;
    }
}

async fn once_more_by_a_flag() -> Result<()> {
    let mut has_retried = false;
    loop { //~ 2
        match send().await { Err(_) if !has_retried => has_retried = true, result => return result }
    }
}

async fn ended_by_a_flag() {
    let (mut is_done, mut attempts) = (false, 0);
    while !is_done && attempts < 8 { //~ 8
        is_done = send().await.is_ok();
        attempts += 1;
    }
}

async fn some_failures_are_not_counted() -> Result<()> {
    let mut failures = 0;
    loop { //~ unknown
        match send().await {
            Ok(()) => return Ok(()),
            Err(error) if error.to_string() == "busy" => {}
            Err(error) if failures == 3 => return Err(error),
            Err(_) => failures += 1,
        }
    }
}

async fn by_time() {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(9) { if send().await.is_ok() { break; } } //~ unknown
}

async fn by_an_iterator(mut waits: impl Iterator<Item = Duration>) -> Result<()> {
    loop { //~ unknown
        let Err(error) = send().await else { return Ok(()) };
        sleep(waits.next().ok_or(error)?).await;
    }
}

async fn under_a_timeout(limit: Duration) {
    let _ = tokio::time::timeout(limit, async { while send().await.is_err() { sleep(PAUSE).await; } }).await; //~ unknown
}

async fn for_ever() {
    while let Err(error) = send().await { //~ unlimited
        eprintln!("{error}");
        sleep(PAUSE).await;
    }
}

async fn for_ever_with_a_growing_wait() {
    let (mut wait, mut attempts) = (PAUSE, 0);
    loop { //~ unlimited
        if send().await.is_ok() { break; }
        attempts += 1;
        if attempts > 3 { eprintln!("still failing"); }
        sleep(wait).await;
        wait *= 2;
    }
}

async fn as_good_as_for_ever() {
    for _ in 0..u32::MAX { if send().await.is_ok() { break; } } //~ unlimited
}

async fn tried_once_before_the_loop() -> Result<()> {
    if send().await.is_ok() { return Ok(()); }
    for _ in 0..3 { if send().await.is_ok() { break; } } //~ 4
    Ok(())
}

async fn beside_calls_that_are_no_attempts() -> Result<()> {
    send().await?;
    println!("{:?}", send().await.err());
    for _ in 0..3 { if send().await.is_ok() { break; } } //~ 3
    send().await
}

async fn send_to(address: &str) -> Result<()> { todo!() }

async fn before_a_fallback() -> Result<()> {
    for _ in 0..3 { if send_to("primary").await.is_ok() { return Ok(()); } } //~ 3
    send_to("backup").await
}
