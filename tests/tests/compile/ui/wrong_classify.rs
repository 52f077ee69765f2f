use retry_runtime::retry;

#[retry(policy = "fetch", classify = |_| true)]
async fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
