use retry_runtime::retry;

#[retry(policy = "fetch", cancel_on = async {})]
fn fetch() -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
