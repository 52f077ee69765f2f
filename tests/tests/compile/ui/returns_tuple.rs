use retry_runtime::retry;

#[retry(policy = "fetch")]
async fn fetch() -> (u8, u8) {
    (1, 2)
}

fn main() {
    let _ = fetch;
}
