use retry_runtime::retry;

#[retry(policy = "fetch")]
async fn fetch() {
    println!();
}

fn main() {
    let _ = fetch;
}
