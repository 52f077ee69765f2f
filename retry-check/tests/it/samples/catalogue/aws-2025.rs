//: aws-config = "1.8"
//: aws-sdk-dynamodb = "1.100"
//: aws-sdk-s3 = "1.119"
use aws_sdk_s3::config::retry::RetryConfig;
use aws_sdk_s3::config::{BehaviorVersion, Builder};
use aws_sdk_s3::{Client, Config};

async fn with_the_loader() {
    let shared = aws_config::load_from_env().await;
    aws_sdk_dynamodb::Client::new(&shared).get_item().send().await; //~ 3
    Client::from_conf(Builder::from(&shared).build()).list_buckets().send().await; //~ 3
    let elsewhere = Config::builder().force_path_style(true);
    Client::new(&shared).list_buckets().customize().config_override(elsewhere).send().await; //~ 3
}

async fn without_the_loader() {
    let bare = Config::builder().behavior_version(BehaviorVersion::latest()).endpoint_url("url");
    Client::from_conf(bare.clone().build()).list_buckets().send().await; //~ 1
    Client::from_conf(bare.retry_config(RetryConfig::standard()).build()).list_buckets().send().await; //~ 3
    Client::from_conf(Builder::new().build()).list_buckets().send().await; //~ 1
}
