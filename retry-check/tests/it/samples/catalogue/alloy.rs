//: alloy = "2"
use alloy::providers::{Provider, ProviderBuilder};
use alloy::rpc::client::{ClientBuilder, RpcClient};
use alloy::transports::layers::{FallbackLayer, RetryBackoffLayer};

async fn counts(url: url::Url) -> anyhow::Result<()> {
    let client = RpcClient::builder().layer(RetryBackoffLayer::new(10, 1000, 100)).http(url.clone());
    let provider = ProviderBuilder::new().connect_client(client);
    provider.get_block_number().await?; //~ 11
    let client = ClientBuilder::default().layer(RetryBackoffLayer::new(2, 1000, 100)).connect("url").await?;
    ProviderBuilder::new().connect_client(client).erased().get_chain_id().await?; //~ 3
    let client = RpcClient::builder().layer(RetryBackoffLayer::new(0, 1000, 100)).http(url.clone());
    client.request_noparams("eth_chainId").await?; //~ 1
    ProviderBuilder::new().connect_http(url.clone()).get_block_number().await?;
    RpcClient::builder().layer(FallbackLayer::default()).http(url).request_noparams("eth_chainId").await?;
    Ok(())
}
