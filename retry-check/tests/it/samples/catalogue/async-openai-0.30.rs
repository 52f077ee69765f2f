//: async-openai = "0.30"
//: backoff = "0.4"
//: reqwest = "0.12"
use async_openai::config::OpenAIConfig;
use async_openai::Client;
use backoff::{ExponentialBackoff, ExponentialBackoffBuilder};
use std::time::Duration;

async fn schedules() {
    Client::new().embeddings().create(todo!()).await; //~ unknown
    let off = ExponentialBackoffBuilder::new().with_max_elapsed_time(Some(Duration::ZERO)).build();
    Client::new().with_backoff(off).models().list().await; //~ 1
    let endless = ExponentialBackoff { max_elapsed_time: None, ..Default::default() };
    Client::build(reqwest::Client::new(), OpenAIConfig::new(), endless).models().list().await; //~ unlimited
}
