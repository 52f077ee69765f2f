use retry_runtime::retry;

#[retry(policy = "fecth")]
async fn fetch() -> Result<(), retry_runtime::Error<u8>> {
    Err(0)
}

fn main() {
    let _ = fetch;
}
