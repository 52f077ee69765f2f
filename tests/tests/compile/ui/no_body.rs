use retry_runtime::retry;

pub trait Store {
    #[retry(policy = "fetch")]
    fn fetch(&self) -> std::io::Result<()>;
}

fn main() {}
