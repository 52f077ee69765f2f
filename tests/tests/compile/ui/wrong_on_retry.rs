use retry_runtime::retry;

#[retry(policy = "fetch", on_retry = |_, _, _| true)]
async fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
