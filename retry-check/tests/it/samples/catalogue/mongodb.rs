//: mongodb = "3"
use futures::FutureExt;
use mongodb::bson::{Document, doc};
use mongodb::options::ClientOptions;
use mongodb::{Client, Collection};

fn books(client: &Client) -> Collection<Document> {
    client.database("shop").collection("books")
}

async fn by_default() -> mongodb::error::Result<()> {
    let client = Client::with_uri_str("mongodb://db").await?;
    client.database("shop").collection::<Document>("books").find_one(doc! {}).await?; //~ 2
    books(&client).insert_one(doc! {}).await?; //~ 2
    books(&client).update_many(doc! {}, doc! {}).await?;
    Ok(())
}

// Reads and writes have a switch each.
async fn switched_off() -> mongodb::error::Result<()> {
    let client = Client::with_uri_str("mongodb://db/?retryWrites=false").await?;
    books(&client).find(doc! {}).await?; //~ 2
    books(&client).find_one_and_delete(doc! {}).await?; //~ 1
    let mut options = ClientOptions::parse("mongodb://db").await?;
    options.retry_reads = Some(false);
    let client = Client::with_options(options)?;
    books(&client).find(doc! {}).await?; //~ 1
    books(&client).delete_one(doc! {}).await?; //~ 2
    let client = Client::with_options(ClientOptions::builder().retry_writes(false).build())?;
    books(&client).delete_one(doc! {}).await?; //~ 1
    Ok(())
}

async fn transactions(client: &Client) -> mongodb::error::Result<()> {
    let mut session = client.start_session().await?;
    session.start_transaction().and_run((), |_, _| async { Ok(fetch().await?) }.boxed()).await?; //~ unknown
    session.start_transaction().and_run2(async |_| Ok(fetch().await?)).await?; //~ unknown
    session.start_transaction().await?;
    session.commit_transaction().await
}
