//! What the attribute adds to a call that succeeds.

use std::hint::black_box;

use retry_runtime::{Error, Limits, attempt, retry};
use retry_tests::Fault;
use tokio::runtime::Builder;
use tokio::task::yield_now;

use crate::allocator::allocations;
use crate::take_turn;

#[test]
fn no_allocation() {
    #[retry(policy = "instant", limits = Limits::new().max_attempts(2), idempotent = false)]
    async fn outer(yields: bool) -> Result<(), Error<Fault>> {
        inner(yields).await
    }

    #[retry(policy = "instant")]
    async fn inner(yields: bool) -> Result<(), Fault> {
        attempt().add("tokens", 1).label("model", "large");
        if yields {
            yield_now().await;
        }
        Ok(())
    }

    let _turn = take_turn();
    for (paused, yields) in [(false, false), (false, true), (true, true)] {
        let runtime = Builder::new_current_thread()
            .enable_time()
            .start_paused(paused)
            .build();
        let [_warming_up, counted] = runtime.unwrap().block_on(async {
            let mut counts = [0; 2];
            for count in &mut counts {
                let before = allocations();
                for _ in 0..1000 {
                    outer(yields).await.unwrap();
                }
                *count = allocations() - before;
            }
            counts
        });
        assert_eq!(counted, 0, "paused: {paused}, yields: {yields}");
    }
}

#[test]
fn the_future_grows_by_at_most_256_bytes() {
    macro_rules! growth {
        (($($name:ident: $type:ty = $value:expr),*), $buffer:literal) => {{
            async fn work<T>(arguments: T) -> Result<u64, Fault> {
                let buffer = [0_u8; $buffer];
                yield_now().await;
                black_box((&buffer, arguments));
                Ok(0)
            }
            async fn bare($($name: $type),*) -> Result<u64, Fault> {
                work(($(&$name,)*)).await
            }
            #[retry(policy = "three")]
            async fn retried($($name: $type),*) -> Result<u64, Fault> {
                work(($(&$name,)*)).await
            }
            size_of_val(&retried($($value),*)) - size_of_val(&bare($($value),*))
        }};
    }

    let growths = [
        growth!((), 0),
        growth!((), 4096),
        growth!((id: &str = "", body: Vec<u8> = vec![]), 4096),
        growth!((a: &str = "", b: u64 = 0, c: String = String::new(), d: &u8 = &0), 64),
    ];
    assert!(growths.iter().all(|&growth| growth <= 256), "{growths:?}");
}
