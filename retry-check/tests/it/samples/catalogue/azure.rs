//: azure_core = "1.1"
//: azure_identity = "1"
//: azure_security_keyvault_secrets = "1"
use azure_core::http::{ClientOptions, ExponentialRetryOptions, FixedRetryOptions, RetryOptions};
use azure_identity::DeveloperToolsCredential;
use azure_security_keyvault_secrets::{SecretClient, SecretClientOptions};

fn client(retry: RetryOptions) -> SecretClient {
    let options = SecretClientOptions {
        client_options: ClientOptions { retry, ..Default::default() },
        ..Default::default()
    };
    SecretClient::new("url", DeveloperToolsCredential::new(None).unwrap(), Some(options)).unwrap()
}

async fn counts() -> azure_core::Result<()> {
    let plain = SecretClient::new("url", DeveloperToolsCredential::new(None)?, None)?;
    plain.get_secret("name", None).await?.into_body().collect().await; //~ 9
    let exponential = ExponentialRetryOptions { max_retries: 2, ..Default::default() };
    client(RetryOptions::exponential(exponential)).get_secret("name", None).await?; //~ 3
    let fixed = FixedRetryOptions { max_retries: 4, ..Default::default() };
    client(RetryOptions::fixed(fixed)).get_secret("name", None).await?; //~ 5
    client(RetryOptions::none()).get_secret("name", None).await?; //~ 1
    let mut options = SecretClientOptions::default();
    options.client_options.retry = RetryOptions::none();
    SecretClient::new("url", DeveloperToolsCredential::new(None)?, Some(options))?.delete_secret("name", None).await?; //~ 1
    Ok(())
}
