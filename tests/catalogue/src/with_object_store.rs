use object_store::http::HttpBuilder;
use object_store::path::Path;
use object_store::{ClientOptions, GetResult, ObjectStoreExt, Result, RetryConfig};

fn options(url: &str) -> ClientOptions {
    ClientOptions::new()
        .with_allow_http(true)
        // Naming the server as its own proxy overrides any proxy that the environment names.
        .with_proxy_url(url)
        // A paused clock would jump to a timeout while the answer is on its way.
        .with_timeout_disabled()
        .with_connect_timeout_disabled()
}

pub async fn by_default(url: &str) -> Result<GetResult> {
    let store = HttpBuilder::new()
        .with_url(url)
        .with_client_options(options(url))
        .build()?;
    store.get(&Path::from("object")).await
}

pub async fn with_a_count(url: &str) -> Result<GetResult> {
    let retry = RetryConfig {
        max_retries: 5,
        ..RetryConfig::default()
    };
    let store = HttpBuilder::new()
        .with_url(url)
        .with_client_options(options(url))
        .with_retry(retry)
        .build()?;
    store.get(&Path::from("object")).await
}

pub async fn switched_off(url: &str) -> Result<GetResult> {
    let retry = RetryConfig {
        max_retries: 0,
        ..RetryConfig::default()
    };
    let store = HttpBuilder::new()
        .with_url(url)
        .with_client_options(options(url))
        .with_retry(retry)
        .build()?;
    store.get(&Path::from("object")).await
}
