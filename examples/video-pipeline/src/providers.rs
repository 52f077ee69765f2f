//! Stand-ins for a language model and a video model, served on loopback.

use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::post;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::time::{Instant, sleep};

/// The only key that the providers accept.
pub const API_KEY: &str = "example-key";

#[derive(Deserialize, Serialize)]
pub struct Prompt {
    pub model: String,
    pub text: String,
}

#[derive(Deserialize, Serialize)]
pub struct Completion<T> {
    pub output: T,
    pub tokens: u32,
    pub cost_usd: f64,
}

type Reply<T> = Result<Json<Completion<T>>, StatusCode>;

/// Starts both providers and returns their URL. The video model is down for `outage` from now.
pub async fn start(outage: Duration) -> std::io::Result<String> {
    let routes = Router::new()
        .route("/plans", post(plan))
        .route("/clips/{clip}", post(render))
        .with_state(Instant::now() + outage);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(url)
}

async fn plan(headers: HeaderMap, Json(prompt): Json<Prompt>) -> Reply<Vec<String>> {
    authenticate(&headers)?;
    let cost_usd = match prompt.model.as_str() {
        "writer-large" => 0.012,
        "writer-small" => 0.002,
        "busy" => return Err(StatusCode::TOO_MANY_REQUESTS),
        "broken" => return Err(StatusCode::INTERNAL_SERVER_ERROR),
        "picky" => return Err(StatusCode::BAD_REQUEST),
        _ => return Err(StatusCode::NOT_FOUND),
    };
    sleep(Duration::from_secs(3)).await;
    let output = (1..=16)
        .map(|shot| format!("{}, shot {shot}", prompt.text))
        .collect();
    Ok(Json(Completion {
        output,
        tokens: 800,
        cost_usd,
    }))
}

async fn render(
    State(outage_ends): State<Instant>,
    Path(clip): Path<usize>,
    headers: HeaderMap,
    _: Json<Prompt>,
) -> Reply<String> {
    authenticate(&headers)?;
    if Instant::now() < outage_ends {
        return Err(StatusCode::SERVICE_UNAVAILABLE);
    }
    sleep(Duration::from_secs(40)).await;
    Ok(Json(Completion {
        output: format!("clip-{clip}.mp4"),
        tokens: 5000,
        cost_usd: 0.4,
    }))
}

fn authenticate(headers: &HeaderMap) -> Result<(), StatusCode> {
    match headers.get(header::AUTHORIZATION) {
        Some(key) if *key == format!("Bearer {API_KEY}") => Ok(()),
        _ => Err(StatusCode::UNAUTHORIZED),
    }
}
