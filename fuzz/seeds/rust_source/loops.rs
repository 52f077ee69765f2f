const LIMIT: u32 = 2 * 3;
async fn again<F: AsyncFn() -> R>(limit: u32, op: F) -> R {
    let mut n = 0;
    'outer: loop {
        n += 1;
        match op().await {
            Err(e) if n < limit => { tokio::time::sleep(Duration::from_secs(1)).await; continue 'outer }
            r => return r,
        }
    }
}
async fn a() -> R {
    for i in 1..=LIMIT { if again(i, async || b().await).await.is_ok() { break } }
    let mut done = false;
    while !done { tokio::select! { r = b(), if true => done = matches!(r, Ok(_)), else => {} } }
    let h = tokio::spawn(async { (|| b()).retry(backon::ExponentialBuilder::default().with_max_times(4)).await });
    h.await?
}
async fn b() -> R { tokio_retry::Retry::spawn(tokio_retry::strategy::FixedInterval::from_millis(1).take(2), || net::get()).await }
