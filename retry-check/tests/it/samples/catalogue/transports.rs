//: hyper-util = "0.1"
//: reqwest = "0.13"
//: sqlx = "0.9"
//: tonic = "0.14"
//: tower = "0.5"
//: ureq = "3"
// These resend only what never left, or only connect again.
use tower::ServiceExt;

async fn requests() -> anyhow::Result<()> {
    reqwest::get("url").await?;
    reqwest::Client::builder().build()?.post("url").send().await?;
    let client = hyper_util::client::legacy::Client::builder(todo!()).retry_canceled_requests(true).build_http();
    client.request(todo!()).await?;
    ureq::get("url").call()?;
    let channel = tonic::transport::Channel::from_static("url").connect().await?;
    channel.oneshot(todo!()).await?;
    let pool = sqlx::postgres::PgPoolOptions::new().connect("url").await?;
    sqlx::query("SELECT 1").execute(&pool).await?;
    Ok(())
}
