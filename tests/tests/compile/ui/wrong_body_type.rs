use retry_runtime::retry;

#[retry(policy = "fetch")]
async fn fetch() -> std::io::Result<()> {
    Ok(1)
}

fn main() {
    let _ = fetch;
}
