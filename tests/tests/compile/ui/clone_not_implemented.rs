use retry_runtime::retry;

struct Body;

#[retry(policy = "fetch", clone(_body))]
async fn fetch(_body: Body) -> std::io::Result<()> {
    Ok(())
}

fn main() {
    let _ = fetch;
}
