//! Leaves retrying to the client, which rides out two failures.

use prices::Prices;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let prices = Prices::new(flaky_server::start(&[503, 429, 200]).await?)?;
    let cents = prices::total(&prices, &["coffee"]).await?;
    println!("the basket costs {cents} cents");
    Ok(())
}
