use retry_runtime::retry;

#[retry(policy = "fetch", fallbak = other())]
async fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
