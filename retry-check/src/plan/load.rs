//! The retries that a server receives when its clients all fail at one moment.

use std::time::Duration;

use fastrand::Rng;
use retry_policy::{Jitter, Policy, WaitRange};
use serde::Serialize;

use super::schedule::{MAX_LISTED_WAITS, within_budget};
use super::units::{Millis, round_step};

/// The points of a curve.
const POINTS: usize = 240;

/// Beyond this many retries, a sample of the clients is simulated and its counts are scaled up.
const MAX_SIMULATED_RETRIES: usize = 1_000_000;

/// Requests are counted in windows of about this share of the first wait: short enough to tell a
/// spike from a spread.
const WINDOW_SHARE: f64 = 0.1;

/// The failure that starts it all is not counted. Each client has a budget of its own.
#[derive(Debug, Serialize)]
pub(super) struct Load {
    pub clients: u32,
    /// The jitter of `with_jitter`: the policy's, or full jitter if it has none.
    pub jitter: f64,
    /// The span of time in which requests are counted together.
    #[serde(rename = "window_ms")]
    pub window: Millis,
    /// The time that the curves cover.
    #[serde(rename = "span_ms")]
    pub span: Millis,
    pub with_jitter: Curve,
    pub without_jitter: Curve,
}

#[derive(Debug, Serialize)]
pub(super) struct Curve {
    /// The most requests in one window.
    pub peak: u64,
    #[serde(rename = "peak_at_ms")]
    pub peak_at: Millis,
    /// All retries.
    pub requests: u64,
    /// For each equal part of the span, the requests in its busiest window.
    pub points: Vec<u64>,
}

impl Load {
    /// Clients fail until `outage` ends, or for ever.
    pub fn of(policy: &Policy<'_>, clients: u32, outage: Option<Duration>) -> Self {
        let policy = within_budget(policy);
        let jitter = if policy.jitter.is_none() {
            Jitter::FULL
        } else {
            policy.jitter
        };
        let spread = Arrivals::simulate(&Policy { jitter, ..policy }, clients, outage);
        let exact = Arrivals::simulate(
            &Policy {
                jitter: Jitter::NONE,
                ..policy
            },
            clients,
            outage,
        );

        let share = policy.wait(1).max.as_secs_f64() * WINDOW_SHARE;
        let window = Duration::from_secs_f64(round_step(share.max(1e-3) * (1.0 + 1e-9)));
        let last = spread
            .times
            .last()
            .max(exact.times.last())
            .copied()
            .unwrap_or_default();
        let windows = last.as_nanos() / window.as_nanos() + 1;
        Self {
            clients,
            jitter: jitter.0,
            window: Millis(window),
            span: Millis(start_of(windows, window)),
            with_jitter: spread.curve(window, windows),
            without_jitter: exact.curve(window, windows),
        }
    }
}

struct Arrivals {
    /// In rising order.
    times: Vec<Duration>,
    /// The clients that each simulated one stands for.
    weight: f64,
}

impl Arrivals {
    fn simulate(policy: &Policy<'_>, clients: u32, outage: Option<Duration>) -> Self {
        let count = policy.waits_within_deadline().min(MAX_LISTED_WAITS);
        let waits: Vec<WaitRange> = (1..=count).map(|n| policy.wait(n)).collect();
        let deadline = policy.deadline.unwrap_or(Duration::MAX);
        let mut rng = Rng::with_seed(0);
        let (mut times, mut simulated) = (Vec::new(), 0);
        // Without jitter, every client does the same.
        let needed = if policy.jitter.is_none() {
            1
        } else {
            clients.min(MAX_SIMULATED_RETRIES as u32)
        };
        while simulated < needed && times.len() < MAX_SIMULATED_RETRIES {
            simulated += 1;
            let mut now = Duration::ZERO;
            for wait in &waits {
                if outage.is_some_and(|outage| now >= outage) {
                    break;
                }
                now = now.saturating_add(wait.sample(rng.f64()));
                if now >= deadline {
                    break;
                }
                times.push(now);
            }
        }
        times.sort_unstable();
        Self {
            times,
            weight: f64::from(clients) / f64::from(simulated),
        }
    }

    fn curve(&self, window: Duration, windows: u128) -> Curve {
        let scaled = |count: usize| (count as f64 * self.weight).round() as u64;
        let window_of = |time: &Duration| time.as_nanos() / window.as_nanos();
        let points = windows.min(POINTS as u128);
        let mut curve = Curve {
            peak: 0,
            peak_at: Millis::default(),
            requests: scaled(self.times.len()),
            points: vec![0; points as usize],
        };
        for together in self
            .times
            .chunk_by(|left, right| window_of(left) == window_of(right))
        {
            let (index, requests) = (window_of(&together[0]), scaled(together.len()));
            let point = &mut curve.points[(index * points / windows) as usize];
            *point = requests.max(*point);
            if requests > curve.peak {
                curve.peak = requests;
                curve.peak_at = Millis(start_of(index, window));
            }
        }
        curve
    }
}

fn start_of(index: u128, window: Duration) -> Duration {
    Duration::from_nanos_u128((index * window.as_nanos()).min(Duration::MAX.as_nanos()))
}
