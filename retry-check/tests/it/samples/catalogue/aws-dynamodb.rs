//: aws-config = "1.15"
//: aws-sdk-dynamodb = "1.146"
use aws_config::retry::RetryConfig;
use aws_sdk_dynamodb::Client;

async fn counts() {
    Client::new(&aws_config::load_from_env().await).get_item().send().await; //~ 4
    let config = aws_config::load_defaults(aws_config::BehaviorVersion::latest()).await;
    Client::new(&config).get_item().send().await; //~ 4
    let config = aws_config::defaults(aws_config::BehaviorVersion::v2025_08_07()).load().await;
    Client::new(&config).get_item().send().await; //~ 3
    let config = aws_config::from_env().retry_config(RetryConfig::standard().with_max_attempts(8)).load().await;
    Client::new(&config).get_item().send().await; //~ 8
    let config = aws_config::from_env().retry_config(RetryConfig::disabled()).load().await;
    Client::new(&config).get_item().send().await; //~ 1
}
