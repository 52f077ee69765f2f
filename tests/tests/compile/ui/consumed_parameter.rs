use retry_runtime::retry;

#[retry(policy = "fetch")]
async fn fetch(body: Vec<u8>) -> std::io::Result<()> {
    drop(body);
    Ok(())
}

fn main() {
    let _ = fetch;
}
