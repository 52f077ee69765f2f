//: rdkafka = "0.40"
use rdkafka::consumer::StreamConsumer;
use rdkafka::producer::{BaseProducer, BaseRecord, FutureProducer, FutureRecord};
use rdkafka::ClientConfig;
use std::time::Duration;

async fn counts() -> anyhow::Result<()> {
    let producer: FutureProducer = ClientConfig::new().set("bootstrap.servers", "k").create()?;
    producer.send(FutureRecord::to("t"), Duration::ZERO).await; //~ unknown
    producer.send_result(FutureRecord::to("t"));
    let producer: FutureProducer = ClientConfig::new().set("retries", "3").set("acks", "1").create()?;
    producer.send(FutureRecord::to("t"), Duration::ZERO).await; //~ 4
    let mut config = ClientConfig::new();
    config.set("message.send.max.retries", "0");
    config.set("acks", "1");
    config.create::<FutureProducer>()?.send(FutureRecord::to("t"), Duration::ZERO).await; //~ 1
    let queue: BaseProducer = ClientConfig::new().create()?;
    queue.send(BaseRecord::to("t"));
    let consumer: StreamConsumer = config.create()?;
    consumer.recv().await?;
    Ok(())
}
