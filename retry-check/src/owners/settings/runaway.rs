//! Schedules that raise their first wait to a power.

use std::time::Duration;

use super::Search;
use crate::analysis::Attempts;
use crate::catalogue::{CallPattern, Powers};
use crate::graph::Value;
use crate::lower::tree::Expr;

/// A schedule runs away if its base is at least this, and a wait within its attempts this long.
const RUNAWAY_BASE: u128 = 10;
const RUNAWAY_WAIT: Duration = Duration::from_secs(60);

impl Search<'_> {
    /// The first waits of the site's schedule, if they grow far beyond what can have been meant.
    pub(super) fn runaway(
        &self,
        powers: &Powers,
        site: &Value,
        attempts: Attempts,
    ) -> Option<Vec<Duration>> {
        let graph = self.tracer.graph;
        let schedule = *self.body(site).arguments(site.expr).first()?;
        let (mut value, mut factor) = (site.beside(schedule), 1);
        let base = loop {
            value = graph.only_origin(value)?;
            let used = self.use_at(&value)?;
            let given = || graph.number(value.beside(*used.arguments.first()?));
            let is = |pattern: &CallPattern| pattern.names(&used.holder, &used.name);
            let maps_freely = used.name == "map"
                && matches!(used.arguments, [f] if matches!(self.body(&value)[*f], Expr::Closure(_)));
            if powers.caps.iter().any(is) || maps_freely {
                return None;
            } else if is(&powers.base) {
                break given()?;
            } else if is(&powers.factor) {
                factor = given()?;
            }
            let receiver = self
                .body(&value)
                .arguments(value.expr)
                .first()
                .filter(|_| matches!(self.body(&value)[value.expr], Expr::Method { .. }))?;
            value = value.beside(*receiver);
        };
        let count = match attempts {
            Attempts::Limited(count) => count - 1,
            Attempts::Unknown => 3,
            Attempts::Unbounded => u64::MAX,
        };
        let wait = |power| {
            Duration::from_millis(
                base.saturating_pow(power)
                    .saturating_mul(factor)
                    .try_into()
                    .unwrap_or(u64::MAX),
            )
        };
        let last = (1..=count.min(8) as u32)
            .find(|&power| wait(power) >= RUNAWAY_WAIT)
            .filter(|&power| power > 1 && base >= RUNAWAY_BASE)?;
        Some((1..=last).map(wait).collect())
    }
}
