use retry_runtime::retry;

#[retry(policy = "fetch", clone(bdy))]
async fn fetch(_body: Vec<u8>) -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
