use retry_runtime::retry;

#[retry(policy = "fetch")]
struct Client;

fn main() {
    let _ = Client;
}
