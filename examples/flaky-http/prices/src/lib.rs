//! A client of the price server.

use retry_runtime::{http, retry};

pub struct Prices {
    http: http::Client,
    url: String,
}

impl Prices {
    pub fn new(url: String) -> anyhow::Result<Self> {
        // The server is on loopback, where a proxy could not reach it.
        let http = http::Client::new(reqwest::Client::builder().no_proxy())?;
        Ok(Self { http, url })
    }

    /// The price of one item, in cents.
    #[retry(policy = "fetch_price")]
    pub async fn fetch(&self, item: &str) -> anyhow::Result<u32> {
        let request = self.http.get(format!("{}/prices/{item}", self.url));
        Ok(self.http.send(request).await?.text().await?.parse()?)
    }
}

/// The price of a basket. Nothing in this signature says that it retries.
pub async fn total(prices: &Prices, basket: &[&str]) -> anyhow::Result<u32> {
    let mut cents = 0;
    for item in basket {
        cents += prices.fetch(item).await?;
    }
    Ok(cents)
}
