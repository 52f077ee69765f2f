use retry_runtime::retry;

#[retry(policy = "fetch")]
async fn fetch() -> Result<(), u8> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
