use retry_runtime::retry;

#[retry("fetch")]
async fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
