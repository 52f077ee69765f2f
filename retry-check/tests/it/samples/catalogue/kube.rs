//: kube = "5"
//: tower = "0.5"
use kube::client::retry::RetryPolicy;
use kube::client::ConfigExt;
use kube::{Api, Client, Config};
use std::time::Duration;
use tower::retry::RetryLayer;

async fn by_default() -> anyhow::Result<()> {
    let client = Client::try_default().await?;
    client.apiserver_version().await?; //~ 16
    let pods: Api<Pod> = Api::default_namespaced(client.clone());
    pods.get("blog").await?; //~ 16
    Api::<Pod>::namespaced(client, "apps").list(&Default::default()).await?; //~ 16
    Ok(())
}

async fn switched_off() -> anyhow::Result<()> {
    let mut config = Config::infer().await?;
    config.default_retry = false;
    let pods: Api<Pod> = Api::all(Client::try_from(config)?);
    pods.get("blog").await?; //~ 1
    let config = Config { default_retry: false, ..Config::infer().await? };
    let client: Client = config.try_into()?;
    client.apiserver_version().await?; //~ 1
    Ok(())
}

async fn own_stack(config: Config, http: Http) -> anyhow::Result<()> {
    let bare = tower::ServiceBuilder::new().layer(config.base_uri_layer()).service(http.clone());
    Client::new(bare, "default").apiserver_version().await?; //~ 1
    let policy = RetryPolicy::new(Duration::from_millis(5), Duration::from_secs(1), 2, true)?;
    let retrying = tower::ServiceBuilder::new().layer(RetryLayer::new(policy)).service(http); //~ unknown
    Client::new(retrying, "default").apiserver_version().await?; //~ 3
    Ok(())
}
