#![forbid(unsafe_code)]

use std::io;

use retry_runtime::retry;

#[retry(policy = "fetch")]
async fn fetch(attempts: &mut u32) -> anyhow::Result<()> {
    *attempts += 1;
    Err(io::Error::from(io::ErrorKind::ConnectionReset).into())
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut attempts = 0;
    fetch(&mut attempts).await.unwrap_err();
    println!("{attempts} attempts");
}
