//: google-cloud-gax = "1.16"
//: google-cloud-secretmanager-v1 = "1.14"
//: google-cloud-storage = "1.21"
use google_cloud_gax::options::RequestOptionsBuilder;
use google_cloud_gax::retry_policy::{Aip194Strict, AlwaysRetry, LimitedAttemptCount, NeverRetry, RetryPolicyExt};
use google_cloud_secretmanager_v1::client::SecretManagerService;
use google_cloud_storage::client::Storage;
use google_cloud_storage::retry_policy::RetryableErrors;
use std::time::Duration;

async fn on_the_client() -> anyhow::Result<()> {
    let client = SecretManagerService::builder().build().await?;
    client.get_secret().set_name("n").send().await?; //~ 10
    client.list_secrets().by_item(); //~ 10
    let policy = Aip194Strict.with_attempt_limit(5).with_time_limit(Duration::from_secs(15));
    let client = SecretManagerService::builder().with_retry_policy(policy).build().await?;
    client.get_secret().send().await?; //~ 5
    let client = SecretManagerService::builder().with_retry_policy(NeverRetry).build().await?;
    client.get_secret().send().await?; //~ 1
    Ok(())
}

async fn on_the_request(client: &SecretManagerService) {
    client.get_secret().with_retry_policy(LimitedAttemptCount::new(3)).send().await; //~ 3
    client.get_secret().with_retry_policy(AlwaysRetry).send().await; //~ unlimited
    client.get_secret().with_retry_policy(AlwaysRetry.with_time_limit(Duration::from_secs(9))).send().await; //~ unknown
}

// Storage has a policy of its own, which stops after five minutes.
async fn storage() -> anyhow::Result<()> {
    let client = Storage::builder().build().await?;
    client.read_object("b", "o").send().await?; //~ unknown
    client.write_object("b", "o", "x").with_retry_policy(RetryableErrors.with_attempt_limit(3)).send_buffered().await?; //~ 3
    client.write_object("b", "o", "x").with_retry_policy(NeverRetry).send_unbuffered().await?; //~ 1
    Ok(())
}
