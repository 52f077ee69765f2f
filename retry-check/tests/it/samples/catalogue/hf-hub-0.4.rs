//: hf-hub = "0.4"
use hf_hub::api::sync::{Api, ApiBuilder};

fn counts() -> anyhow::Result<()> {
    Api::new()?.model("m".into()).get("config.json")?;
    ApiBuilder::new().with_retries(3).build()?.model("m".into()).get("config.json")?; //~ unknown
    ApiBuilder::new().with_retries(0).build()?.model("m".into()).download("config.json")?; //~ 1
    Ok(())
}
