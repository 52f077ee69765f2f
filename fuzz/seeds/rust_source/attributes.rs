#![allow(unused)]
use retry_runtime::{self as rt, retry};
type R<T = ()> = Result<T, Box<dyn Error>>;
trait Store: Send { type Key; async fn get(&self, key: Self::Key) -> R { Ok(()) } }
struct S<T, const N: usize = { 1 }> { inner: Arc<T>, s3: aws_sdk_s3::Client }
enum E { A(u8), B { é: char } }
impl<T: Store> Store for S<T> {
    type Key = (E, &'static str);
    #[cfg_attr(not(test), retry(policy = "p", idempotent = false, fallback = |e| spare(e)))]
    async fn get(&self, (e, _): Self::Key) -> R {
        const K: &[u8] = br#"}"#;
        match e { E::A(0..=9) | E::B { .. } => self.s3.get_object().send().await?, _ => <T as Store>::get(&self.inner, c"k").await? }
    }
}
#[rt::retry(policy = "p")]
async fn top(s: &dyn Store) -> R { tokio::time::timeout(Duration::from_millis(5), s.get(('\'', 1))).await? }
#[cfg(test)] mod tests { #[path = "lib.rs"] mod again; }
