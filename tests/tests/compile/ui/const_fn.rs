use retry_runtime::retry;

#[retry(policy = "fetch")]
const fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
