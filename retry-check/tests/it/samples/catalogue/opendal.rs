//: opendal = "0.59"
use opendal::layers::{LoggingLayer, RetryLayer};
use opendal::{Operator, services};

async fn counts() -> opendal::Result<()> {
    let plain = Operator::new(services::S3::default())?.layer(LoggingLayer::default()).finish();
    plain.read("p").await?;
    let operator = plain.clone().layer(RetryLayer::new().with_jitter());
    operator.read("p").await?.to_vec(); //~ 4
    operator.write_with("p", "x").content_type("text/plain").await?; //~ 4
    let operator = Operator::new(services::S3::default())?.layer(RetryLayer::default().with_max_times(5)).finish();
    operator.stat("p").await?; //~ 6
    plain.layer(RetryLayer::new().with_max_times(0)).delete("p").await?; //~ 1
    Ok(())
}

fn blocking(operator: Operator) -> opendal::Result<opendal::Buffer> {
    opendal::blocking::Operator::new(operator.layer(RetryLayer::new()))?.read("p") //~ 4
}
