//! The command line of `plan`.

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use retry_policy::reader::parse_duration;

/// What to plan, and what to hold it against.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A policy of retry.toml [default: the one that the policy flags describe, else all]
    pub(super) policy: Option<String>,

    /// How to print the plan
    #[arg(long, value_enum, default_value_t = Format::Human)]
    pub(super) format: Format,

    /// An outage to outlast, such as 10m [default: the policy's `survives`]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub(super) outage: Option<Duration>,

    /// The calls of a job that needs every one of them to outlast the outage
    #[arg(long, value_name = "CALLS", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub(super) fan_out: Option<u32>,

    /// Past outages: a CSV file of durations or of start and end times, or a call log
    #[arg(long, value_name = "FILE")]
    pub(super) incidents: Option<PathBuf>,

    /// Find the smallest policy that survives this share of the incidents, such as 99%
    #[arg(long, value_name = "SHARE", requires = "incidents", value_parser = parse_share)]
    pub(super) target: Option<f64>,

    /// Show the load when this many clients fail together
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u32).range(1..))]
    pub(super) clients: Option<u32>,

    /// Draw the schedule and the load to this file
    #[arg(long, value_name = "FILE")]
    pub(super) svg: Option<PathBuf>,

    #[command(flatten)]
    pub(super) flags: PolicyFlags,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum Format {
    Human,
    Json,
}

// The values stay text here: retry.toml's reader judges them, in its own words.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Policy flags (as in retry.toml; they override a named policy)")]
pub(super) struct PolicyFlags {
    /// Attempts, the first call included, or `unlimited`
    #[arg(long, value_name = "COUNT")]
    max_attempts: Option<String>,
    /// Attempts after the first call, or `unlimited`
    #[arg(long, value_name = "COUNT")]
    max_retries: Option<String>,
    /// exponential, fixed, linear or fibonacci
    #[arg(long, value_name = "KIND")]
    backoff: Option<String>,
    /// The first wait, such as 100ms
    #[arg(long, value_name = "DURATION")]
    base_delay: Option<String>,
    /// The waits in place of a formula, such as 15s,30s; the last repeats
    #[arg(long, value_name = "DURATIONS", value_delimiter = ',')]
    delays: Vec<String>,
    /// The growth of exponential backoff
    #[arg(long, value_name = "NUMBER")]
    factor: Option<String>,
    /// The cap on each wait
    #[arg(long, value_name = "DURATION")]
    max_delay: Option<String>,
    /// full, equal, none or a fraction such as 0.2
    #[arg(long, value_name = "SHARE")]
    jitter: Option<String>,
    /// The time limit of one attempt, or `none`
    #[arg(long, value_name = "DURATION")]
    attempt_timeout: Option<String>,
    /// The time limit of the whole call, or `none`
    #[arg(long, value_name = "DURATION")]
    deadline: Option<String>,
}

impl PolicyFlags {
    /// The keys of `retry.toml` that the flags set.
    pub(super) fn keys(&self) -> toml::Table {
        let text = |value: &Option<String>| value.clone().map(toml::Value::from);
        let number_or_text = |value: &Option<String>| {
            let written = value.as_ref()?;
            let integer = written.parse().map(toml::Value::Integer);
            integer
                .or(written.parse().map(toml::Value::Float))
                .ok()
                .or(text(value))
        };
        let delays = (!self.delays.is_empty()).then(|| self.delays.clone().into());
        [
            ("max_attempts", number_or_text(&self.max_attempts)),
            ("max_retries", number_or_text(&self.max_retries)),
            ("backoff", text(&self.backoff)),
            ("base_delay", text(&self.base_delay)),
            ("delays", delays),
            ("factor", number_or_text(&self.factor)),
            ("max_delay", text(&self.max_delay)),
            ("jitter", number_or_text(&self.jitter)),
            ("attempt_timeout", text(&self.attempt_timeout)),
            ("deadline", text(&self.deadline)),
        ]
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?)))
        .collect()
    }
}

/// `99%`, `99` or `0.99`.
fn parse_share(text: &str) -> Result<f64, &'static str> {
    let share = match text.trim_end_matches('%').trim().parse::<f64>() {
        Ok(percent) if text.ends_with('%') || percent > 1.0 => percent / 100.0,
        other => other.unwrap_or(f64::NAN),
    };
    match share > 0.0 && share <= 1.0 {
        true => Ok(share),
        false => Err("expected a share above 0% and up to 100%, such as 99%"),
    }
}
