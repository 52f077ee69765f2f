//! Retries around a client that already retries, so a server in trouble gets 3 × 3 requests.

use prices::Prices;
use retry_runtime::retry;

#[retry(policy = "checkout")]
async fn checkout(prices: &Prices) -> anyhow::Result<u32> {
    prices::total(prices, &["coffee"]).await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let prices = Prices::new(flaky_server::start(&[503]).await?)?;
    match checkout(&prices).await {
        Ok(cents) => println!("the basket costs {cents} cents"),
        Err(error) => println!("checkout failed: {error}"),
    }
    Ok(())
}
