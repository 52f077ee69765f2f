use retry_runtime::retry;

#[retry(policy = "fetch")]
async fn fetch() -> std::io::Result<()> {
    let text = String::new();
    text.
}

fn main() {
    let _ = fetch;
}
