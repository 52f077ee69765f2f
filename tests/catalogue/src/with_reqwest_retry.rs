use reqwest::Response;
use reqwest_middleware::{ClientBuilder, Result};
use reqwest_retry::RetryTransientMiddleware;
use reqwest_retry::policies::ExponentialBackoff;

fn plain_client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().no_proxy().build()
}

pub async fn without_the_layer(url: &str) -> Result<Response> {
    let client = ClientBuilder::new(plain_client()?).build();
    client.get(url).send().await
}

pub async fn with_a_count(url: &str) -> Result<Response> {
    let policy = ExponentialBackoff::builder().build_with_max_retries(5);
    let client = ClientBuilder::new(plain_client()?)
        .with(RetryTransientMiddleware::new_with_policy(policy))
        .build();
    client.get(url).send().await
}

pub async fn switched_off(url: &str) -> Result<Response> {
    let policy = ExponentialBackoff::builder().build_with_max_retries(0);
    let client = ClientBuilder::new(plain_client()?)
        .with(RetryTransientMiddleware::new_with_policy(policy))
        .build();
    client.get(url).send().await
}
