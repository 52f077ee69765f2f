use retry_runtime::retry;

#[retry(policy = "fetch", fallback = Some(1_u8))]
async fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
