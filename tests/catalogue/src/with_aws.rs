use aws_sdk_sts::config::retry::RetryConfig;
use aws_sdk_sts::config::timeout::TimeoutConfig;
use aws_sdk_sts::config::{
    BehaviorVersion, Builder, Credentials, Region, StalledStreamProtectionConfig,
};
use aws_sdk_sts::{Client, Config, Error};

/// Everything is given here and aws-config is not linked, so nothing is looked up in the
/// environment, in a profile or at the instance metadata service.
fn local(url: &str) -> Builder {
    Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .credentials_provider(Credentials::new("dummy", "dummy", None, None, "test"))
        .region(Region::new("us-east-1"))
        .endpoint_url(url)
        .http_client(aws_smithy_http_client::Builder::new().build_http())
        // A paused clock would jump to a timeout while the answer is on its way.
        .timeout_config(TimeoutConfig::disabled())
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
}

pub async fn by_default(url: &str) -> Result<(), Error> {
    let client = Client::from_conf(local(url).build());
    client.get_caller_identity().send().await?;
    Ok(())
}

pub async fn with_a_count(url: &str) -> Result<(), Error> {
    let retry = RetryConfig::standard().with_max_attempts(5);
    let client = Client::from_conf(local(url).retry_config(retry).build());
    client.get_caller_identity().send().await?;
    Ok(())
}

pub async fn switched_off(url: &str) -> Result<(), Error> {
    let client = Client::from_conf(local(url).retry_config(RetryConfig::disabled()).build());
    client.get_caller_identity().send().await?;
    Ok(())
}
