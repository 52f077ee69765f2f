//: object_store = { version = "0.14", features = ["aws", "azure", "gcp", "http"] }
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::http::HttpBuilder;
use object_store::local::LocalFileSystem;
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use std::sync::Arc;

async fn remote(path: &Path, url: &url::Url) -> object_store::Result<()> {
    let store = AmazonS3Builder::from_env().with_bucket_name("b").build()?;
    store.get(path).await?.bytes().await?; //~ 11
    let three = RetryConfig { max_retries: 2, ..Default::default() };
    let store = GoogleCloudStorageBuilder::from_env().with_retry(three.clone()).build()?;
    store.put(path, "x".into()).await?; //~ 3
    let mut off = RetryConfig::default();
    off.max_retries = 0;
    MicrosoftAzureBuilder::new().with_retry(off).build()?.head(path).await?; //~ 1
    HttpBuilder::new().with_retry(RetryConfig::default()).build()?.delete(path).await?; //~ 11
    let (store, path) = object_store::parse_url(url)?;
    store.get(&path).await?; //~ unknown
    let inner = AmazonS3Builder::new().with_retry(three).build()?;
    PrefixStore::new(inner, "p").get(&path).await?; //~ 3
    Ok(())
}

async fn local(path: &Path) {
    LocalFileSystem::new().get(path).await;
    InMemory::new().get(path).await;
    PrefixStore::new(InMemory::new(), "p").get(path).await;
    let store: Arc<dyn ObjectStore> = Arc::new(InMemory::new());
    store.get(path).await; //~ 1
}

pub async fn given(store: Arc<dyn ObjectStore>, generic: impl ObjectStore, path: &Path) {
    store.list_with_delimiter(None).await; //~ unknown
    generic.get_range(path, 0..1).await; //~ unknown
}
