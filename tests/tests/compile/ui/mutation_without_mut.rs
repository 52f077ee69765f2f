use retry_runtime::retry;

#[retry(policy = "fetch")]
async fn fetch(body: Vec<u8>) -> std::io::Result<()> {
    body.clear();
    Ok(())
}

fn main() {
    let _ = fetch;
}
