use retry_runtime::retry;

#[retry(policy = "fetch")]
fn fetch() -> impl Future<Output = std::io::Result<()>> {
    let result = Ok(());
    async move { result }
}

fn main() {
    let _ = fetch;
}
