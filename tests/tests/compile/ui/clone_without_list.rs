use retry_runtime::retry;

#[retry(policy = "fetch", clone = body)]
async fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
