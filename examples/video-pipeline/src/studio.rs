//! The pipeline's two calls. Nothing here knows that the providers or the clock are simulated.

use retry_runtime::http::{Client, HttpError};
use retry_runtime::{Error, Limits, attempt, retry};
use serde::de::DeserializeOwned;

use crate::providers::{Completion, Prompt};

const VIDEO_MODEL: &str = "video-1";

#[derive(Clone)]
pub struct Studio {
    pub http: Client,
    pub url: String,
    pub api_key: String,
    pub planner_model: String,
    pub fallback_model: Option<String>,
    pub render_limits: Limits,
}

impl Studio {
    /// Describes each scene of the video.
    #[retry(policy = "plan", fallback = self.plan_with_fallback_model(topic))]
    pub async fn plan(&self, topic: &str) -> Result<Vec<String>, HttpError> {
        self.ask("plans", &self.planner_model, topic).await
    }

    /// `None` declines, which keeps the first model's error.
    async fn plan_with_fallback_model(
        &self,
        topic: &str,
    ) -> Option<Result<Vec<String>, HttpError>> {
        Some(
            self.ask("plans", self.fallback_model.as_ref()?, topic)
                .await,
        )
    }

    /// Renders one scene and returns its file's name. The error says why retrying stopped.
    #[retry(policy = "render", limits = self.render_limits)]
    pub async fn render(&self, clip: usize, scene: &str) -> Result<String, Error<HttpError>> {
        self.ask(&format!("clips/{clip}"), VIDEO_MODEL, scene).await
    }

    /// Makes one request, and notes its model and its price on the current attempt.
    async fn ask<T: DeserializeOwned>(
        &self,
        path: &str,
        model: &str,
        text: &str,
    ) -> Result<T, HttpError> {
        attempt().label("model", model);
        let prompt = Prompt {
            model: model.to_owned(),
            text: text.to_owned(),
        };
        let request = self
            .http
            .post(format!("{}/{path}", self.url))
            .bearer_auth(&self.api_key)
            .json(&prompt);
        let completion: Completion<T> = self.http.send(request).await?.json().await?;
        attempt()
            .add("tokens", completion.tokens)
            .add("cost_usd", completion.cost_usd);
        Ok(completion.output)
    }
}
