//: octocrab = "0.55"
use octocrab::service::middleware::retry::RetryConfig;
use octocrab::{Octocrab, OctocrabBuilder};

async fn counts() -> octocrab::Result<()> {
    octocrab::instance().pulls("o", "r").get(5).await?; //~ 4
    let github = Octocrab::builder().personal_token("t").build()?;
    let page = github.issues("o", "r").list().per_page(50).send().await?; //~ 4
    github.all_pages(page).await?; //~ 4
    let github = OctocrabBuilder::new().add_retry_config(RetryConfig::Simple(1)).build()?;
    github.current().user().await?; //~ 2
    let limited = RetryConfig::HandleRateLimits { metrics: todo!(), max_retries: 5, min_wait_seconds: 1 };
    Octocrab::builder().add_retry_config(limited).build()?.current().user().await?; //~ 6
    let github = Octocrab::builder().add_retry_config(RetryConfig::None).build()?;
    github.installation(1.into())?.current().user().await?; //~ 1
    Ok(())
}
