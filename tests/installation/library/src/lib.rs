use std::io;

#[retry_runtime::retry(policy = "fetch")]
pub fn fetch(attempts: &mut u32) -> io::Result<()> {
    *attempts += 1;
    Err(io::ErrorKind::ConnectionReset.into())
}
