//: backon = "1"
use backon::{ExponentialBuilder, Retryable};
use std::io::Result;

async fn send() -> Result<u8> { todo!() }

async fn with<T, F: Future<Output = Result<T>>>(tries: u32, mut operation: impl FnMut() -> F) -> Result<T> {
    let mut made = 0;
    loop {
        made += 1;
        match operation().await { Err(_) if made < tries => {} result => return result }
    }
}

async fn patiently<T>(operation: impl AsyncFn() -> Result<T>) -> Result<T> {
    with(9, || operation()).await
}

async fn very_patiently<T>(operation: impl AsyncFn() -> Result<T>) -> Result<T> {
    patiently(operation).await
}

async fn by_library<F: Future<Output = Result<u8>>>(retries: usize, operation: impl FnMut() -> F) -> Result<u8> {
    operation.retry(ExponentialBuilder::default().with_max_times(retries)).await
}

async fn connect(tries: usize) -> Result<u8> {
    for _ in 0..tries { if let Ok(link) = send().await { return Ok(link); } }
    todo!()
}

struct Policy { retries: u32 }

impl Policy {
    fn new() -> Self { Self { retries: 1 } }

    fn with_retries(mut self, retries: u32) -> Self {
        self.retries = retries;
        self
    }

    async fn call<T>(&self, operation: &dyn Fn() -> Result<T>) -> Result<T> {
        for _ in 0..self.retries { if let Ok(value) = operation() { return Ok(value); } }
        operation()
    }
}

trait Job { async fn run(&self) -> Result<u8>; }
struct Upload;
impl Job for Upload { async fn run(&self) -> Result<u8> { send().await } }

async fn drive<J: Job>(job: J) {
    for _ in 0..6 { if job.run().await.is_ok() { return; } }
}

macro_rules! again {
    ($tries:expr, $operation:expr) => {{
        let mut left = $tries;
        loop {
            left -= 1;
            match $operation { Err(_) if left > 0 => continue, result => break result }
        }
    }};
}

macro_rules! thrice {
    ($operation:expr) => { again!(3, $operation) };
}

async fn once<T>(operation: impl AsyncFn() -> T) -> T { operation().await }

async fn never_called<T>(operation: impl Fn() -> Result<T>) {
    for _ in 0..2 { if operation().is_ok() { return; } } //~ 2
}

async fn callers(configured: u32, policy: &Policy) {
    with(3, send).await; //~ 3
    with(1, || send()).await; //~ 1
    with(configured * 2, send).await; //~ unknown
    with(u32::MAX, send).await; //~ unlimited
    patiently(async || send().await).await; //~ 9
    very_patiently(send).await; //~ 9
    by_library(4, send).await; //~ 5
    connect(7).await; //~ 7
    Policy::new().call(&|| Ok(())).await; //~ 2
    Policy::new().with_retries(4).call(&|| Ok(())).await; //~ 5
    Policy { retries: 7 }.call(&|| Ok(())).await; //~ 8
    policy.call(&|| Ok(())).await; //~ unknown
    drive(Upload).await; //~ 6
    again!(4, send().await); //~ 4
    thrice!(send().await); //~ 3
    once(send).await;
}

macro_rules! has_failed {
    ($result:expr) => { $result.is_err() };
}

macro_rules! has_worked {
    ($result:expr) => { !has_failed!($result) };
}

async fn tested_by_a_macro_of_a_macro() {
    for _ in 0..4 { //~ 4
        if has_worked!(send().await) { break }
    }
}
