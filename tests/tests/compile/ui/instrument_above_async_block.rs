use retry_runtime::retry;

#[tracing::instrument]
#[retry(policy = "fetch")]
fn fetch() -> impl Future<Output = std::io::Result<()>> {
    async move { Ok(()) }
}

fn main() {
    let _ = fetch;
}
