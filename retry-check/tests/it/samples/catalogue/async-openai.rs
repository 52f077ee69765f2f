//: async-openai = { version = "0.43", features = ["middleware"] }
//: reqwest = "0.13"
//: tower = "0.5"
use async_openai::config::OpenAIConfig;
use async_openai::middleware::retry::OpenAIRetryLayer;
use async_openai::middleware::ReqwestService;
use async_openai::Client;
use futures::StreamExt;

async fn by_default() -> anyhow::Result<()> {
    Client::new().chat().create(todo!()).await?; //~ 4
    let client = Client::with_config(OpenAIConfig::new()).with_http_client(reqwest::Client::new());
    let mut stream = client.chat().create_stream(todo!()).await?; //~ 4
    stream.next().await;
    Ok(())
}

async fn own_service() {
    let http = || ReqwestService::new(reqwest::Client::new());
    let service = tower::ServiceBuilder::new().layer(OpenAIRetryLayer::new(6)).service(http());
    Client::new().with_http_service(service).models().list().await; //~ 7
    let service = tower::ServiceBuilder::new().layer(OpenAIRetryLayer::default()).concurrency_limit(1).service(http());
    Client::new().with_http_service(service).models().list().await; //~ 4
    Client::new().with_http_service(http()).models().list().await; //~ 1
}
