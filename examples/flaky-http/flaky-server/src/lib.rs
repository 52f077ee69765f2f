//! A price server on loopback that fails for a while.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::net::TcpListener;

/// Starts a server that answers with these statuses in turn, repeating the last. Returns its URL.
pub async fn start(statuses: &'static [u16]) -> std::io::Result<String> {
    let requests = Arc::new(AtomicUsize::new(0));
    let price = move || async move {
        let turn = requests.fetch_add(1, Ordering::Relaxed);
        let status =
            StatusCode::from_u16(statuses[turn.min(statuses.len() - 1)]).expect("a valid status");
        println!("  server: request {} gets {status}", turn + 1);
        match status {
            StatusCode::OK => "450".into_response(),
            StatusCode::TOO_MANY_REQUESTS => (status, [("retry-after", "1")]).into_response(),
            _ => status.into_response(),
        }
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(
        axum::serve(listener, Router::new().route("/prices/{item}", get(price))).into_future(),
    );
    Ok(url)
}
