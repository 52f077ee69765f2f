use retry_runtime::retry;

#[retry(policy = "charge", idempotent = true)]
async fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
