use retry_runtime::retry;

#[retry(policy = "fetch", max_attempts = 2)]
async fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
