use retry_runtime::retry;

#[retry(policy = "fetch", idempotent)]
async fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
