//: reqwest = "0.12"
use reqwest::retry::{for_host, never};
use reqwest::Client;

async fn policies() -> reqwest::Result<()> {
    let policy = for_host("h").classify_fn(|outcome| outcome.retryable());
    Client::builder().retry(policy).build()?.get("url").send().await?; //~ 3
    let policy = for_host("h").max_retries_per_request(5).classify_fn(|outcome| outcome.retryable());
    Client::builder().retry(policy).build()?.get("url").send().await?; //~ 6
    let policy = for_host("h").classify_fn(|outcome| outcome.retryable()).max_retries_per_request(1);
    Client::builder().retry(policy).build()?.execute(todo!()).await?; //~ 2
    Ok(())
}

// Without a classifier nothing is retried, whatever the count.
async fn unclassified() -> reqwest::Result<()> {
    Client::new().get("url").send().await?;
    Client::builder().retry(never()).build()?.get("url").send().await?;
    Client::builder().retry(for_host("h")).build()?.get("url").send().await?;
    Client::builder().retry(for_host("h").max_retries_per_request(5)).build()?.get("url").send().await?;
    Ok(())
}
