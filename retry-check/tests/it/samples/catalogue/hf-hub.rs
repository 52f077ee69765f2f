//: hf-hub = { version = "1", features = ["blocking"] }
use hf_hub::{HFClient, HFClientSync};

async fn counts() -> hf_hub::HFResult<()> {
    HFClient::new()?.model("o", "m").info().send().await?; //~ 6
    HFClientSync::new()?.model("o", "m").info().send()?; //~ 6
    HFClient::builder().retry_max_attempts(2).build()?.model("o", "m").info().send().await?; //~ 3
    HFClient::builder().retry_max_attempts(0).build_sync()?.model("o", "m").info().send()?; //~ 1
    Ok(())
}
