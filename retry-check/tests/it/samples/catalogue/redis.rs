//: redis = { version = "1", features = ["cluster-async"] }
use redis::cluster::{ClusterClient, ClusterClientBuilder};
use redis::{AsyncCommands, Commands};

async fn cluster(nodes: Vec<&str>) -> redis::RedisResult<()> {
    let mut connection = ClusterClient::new(nodes.clone())?.get_async_connection().await?;
    connection.get("k").await?; //~ 17
    redis::cmd("GET").arg("k").query_async(&mut connection).await?; //~ 17
    let mut connection = ClusterClient::builder(nodes.clone()).retries(2).build()?.get_async_connection().await?;
    redis::pipe().get("k").query_async(&mut connection).await?; //~ 3
    let mut connection = ClusterClientBuilder::new(nodes).retries(0).build()?.get_async_connection().await?;
    connection.set("k", 1).await?; //~ 1
    Ok(())
}

fn blocking(nodes: Vec<&str>) -> redis::RedisResult<()> {
    let mut connection = ClusterClient::new(nodes)?.get_connection()?;
    connection.set_read_timeout(None)?;
    connection.set("k", 1)?; //~ 17
    redis::cmd("GET").arg("k").query(&mut connection) //~ 17
}

// A manager connects again, and returns the command's error.
async fn single_node() -> redis::RedisResult<()> {
    let client = redis::Client::open("url")?;
    client.get_multiplexed_async_connection().await?.get("k").await?;
    let config = redis::aio::ConnectionManagerConfig::new().set_number_of_retries(6);
    let mut manager = redis::aio::ConnectionManager::new_with_config(client, config).await?;
    manager.get("k").await?;
    redis::cmd("GET").arg("k").query_async(&mut manager).await
}
