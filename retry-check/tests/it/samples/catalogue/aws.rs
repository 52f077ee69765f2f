//: aws-config = "1.15"
//: aws-sdk-s3 = "1.168"
//: aws-sdk-sqs = "1.100"
use aws_config::retry::RetryConfig;
use aws_config::BehaviorVersion;
use aws_sdk_s3::Client;

async fn by_default() {
    let config = aws_config::load_defaults(BehaviorVersion::latest()).await;
    let client = Client::new(&config);
    let object = client.get_object().bucket("b").key("k").send().await.unwrap(); //~ 3
    object.body.collect().await;
    client.list_objects_v2().into_paginator().send(); //~ 3
    client.get_object().presigned(todo!()).await;
    aws_sdk_sqs::Client::new(&aws_config::load_from_env().await).send_message().send().await; //~ 3
}

async fn on_the_loader() {
    let five = RetryConfig::standard().with_max_attempts(5);
    let config = aws_config::defaults(BehaviorVersion::latest()).retry_config(five).region("eu-west-1").load().await;
    Client::new(&config).list_buckets().send().await; //~ 5
    let config = aws_config::from_env().retry_config(RetryConfig::disabled()).load().await;
    Client::new(&config).list_buckets().send().await; //~ 1
    let config = aws_config::from_env().retry_config(RetryConfig::adaptive()).load().await;
    Client::new(&config).list_buckets().send().await; //~ 3
}

async fn on_one_service() {
    let shared = aws_config::from_env().retry_config(RetryConfig::standard().with_max_attempts(7)).load().await;
    let inherited = aws_sdk_s3::config::Builder::from(&shared).force_path_style(true).build();
    Client::from_conf(inherited).list_buckets().send().await; //~ 7
    let own = aws_sdk_s3::config::Builder::from(&shared).retry_config(RetryConfig::disabled()).build();
    Client::from_conf(own).list_buckets().send().await; //~ 1
    let mut builder = aws_sdk_s3::config::Builder::from(&shared);
    builder.set_retry_config(Some(RetryConfig::standard().with_max_attempts(2)));
    Client::from_conf(builder.build()).list_buckets().send().await; //~ 2
}

async fn on_one_call(client: &Client) {
    let once = aws_sdk_s3::Config::builder().retry_config(RetryConfig::disabled());
    client.list_buckets().customize().config_override(once).send().await; //~ 1
    let elsewhere = aws_sdk_s3::Config::builder().force_path_style(true);
    client.list_buckets().customize().config_override(elsewhere).send().await; //~ unknown
}

async fn without_the_loader() {
    let config = aws_sdk_s3::Config::builder().behavior_version_latest().build();
    Client::from_conf(config).list_buckets().send().await; //~ 3
}

struct Store {
    client: Client,
}

impl Store {
    async fn new() -> Self {
        let config = aws_config::from_env().retry_config(RetryConfig::standard().with_max_attempts(6)).load().await;
        Self { client: Client::new(&config) }
    }

    async fn put(&self) {
        self.client.put_object().send().await; //~ 6
    }
}
