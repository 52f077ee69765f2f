//! Plans sixteen clips and renders them concurrently, while the video provider is down for ten minutes.
//!
//! The call log goes to standard output. examples/README.md lists the environment variables.

mod providers;
mod studio;

use std::time::Duration;
use std::{env, io};

use anyhow::{Context, ensure};
use retry_runtime::telemetry::CallLog;
use retry_runtime::{Limits, http};
use tokio::task::JoinSet;

use studio::Studio;

const OUTAGE: Duration = Duration::from_secs(10 * 60);

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> anyhow::Result<()> {
    tokio::spawn(pace_the_clock());
    let _log = CallLog::to_writer(io::stdout())?;
    let studio = configure(providers::start(OUTAGE).await?)?;

    let scenes = studio
        .plan("a lighthouse at dawn")
        .await
        .context("planning failed")?;
    let planned = scenes.len();
    let mut renders = JoinSet::new();
    for (clip, scene) in scenes.into_iter().enumerate() {
        let studio = studio.clone();
        renders.spawn(async move { (clip, studio.render(clip, &scene).await) });
    }

    let mut rendered = 0;
    for (clip, result) in renders.join_all().await {
        match result {
            Ok(file) => {
                eprintln!("clip {clip}: {file}");
                rendered += 1;
            }
            Err(error) => eprintln!("clip {clip}: {error}"),
        }
    }
    eprintln!("rendered {rendered} of {planned} clips");
    ensure!(rendered == planned, "the video is incomplete");
    Ok(())
}

fn configure(url: String) -> anyhow::Result<Studio> {
    let render_limits = match env::var("RENDER_ATTEMPTS") {
        Ok(attempts) => Limits::new().max_attempts(
            attempts
                .parse()
                .context("RENDER_ATTEMPTS is not a number")?,
        ),
        Err(_) => Limits::new(),
    };
    Ok(Studio {
        http: http::Client::new(reqwest::Client::builder().no_proxy())?,
        url,
        api_key: env::var("API_KEY").unwrap_or_else(|_| providers::API_KEY.to_owned()),
        planner_model: env::var("PLANNER_MODEL").unwrap_or_else(|_| "writer-large".to_owned()),
        fallback_model: env::var("FALLBACK_MODEL")
            .ok()
            .filter(|model| !model.is_empty()),
        render_limits,
    })
}

/// A paused clock jumps to the next timer whenever every task waits, also for a socket. Keeping a
/// timer close stops it from jumping to a request's timeout while the reply is on its way.
async fn pace_the_clock() {
    loop {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
