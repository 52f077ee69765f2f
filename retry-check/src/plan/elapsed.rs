//! The distribution of a sum of jittered waits.
//!
//! It is computed on a grid rather than sampled: a job of a thousand calls raises one call's chance
//! to the thousandth power, and with it any error of sampling.

/// The cells over which the distribution function is linear.
const CELLS: usize = 4096;

/// The grid reaches this many standard deviations from the mean; less than 10⁻¹¹ lies beyond.
const DEVIATIONS: f64 = 7.0;

/// The time, in seconds, that a call has spent waiting.
#[derive(Debug, Default)]
pub(super) struct Elapsed {
    least: f64,
    greatest: f64,
    variance: f64,
    grid_start: f64,
    cell: f64,
    /// At each point of the grid, the chance of lying below it. Empty while the time is certain.
    below: Vec<f64>,
    /// The integral of `below` up to each point.
    integral: Vec<f64>,
}

impl Elapsed {
    /// The time after one more wait, uniform from `least` to `greatest`. Only questions about times
    /// up to `horizon` may be asked of it.
    pub fn after(&self, least: f64, greatest: f64, horizon: f64) -> Self {
        let mut next = Self {
            least: self.least + least,
            greatest: self.greatest + greatest,
            variance: self.variance + (greatest - least).powi(2) / 12.0,
            ..Self::default()
        };
        let mean = next.least.midpoint(next.greatest);
        next.grid_start = next.least.max(mean - DEVIATIONS * next.deviation());
        let grid_end = next.latest().min(horizon);
        if grid_end <= next.grid_start {
            return next;
        }
        next.cell = (grid_end - next.grid_start) / CELLS as f64;
        next.below = (0..=CELLS)
            .map(|point| next.grid_start + point as f64 * next.cell)
            .map(|time| self.mean_chance_below(time - greatest, time - least))
            .collect();
        let areas = next.below.windows(2).scan(0.0, |area, pair| {
            *area += pair[0].midpoint(pair[1]) * next.cell;
            Some(*area)
        });
        next.integral = [0.0].into_iter().chain(areas).collect();
        next
    }

    /// The standard deviation.
    pub fn deviation(&self) -> f64 {
        self.variance.sqrt()
    }

    /// The time that is all but never passed.
    pub fn latest(&self) -> f64 {
        let mean = self.least.midpoint(self.greatest);
        self.greatest.min(mean + DEVIATIONS * self.deviation())
    }

    /// The chance that less than `time` has passed.
    pub fn chance_below(&self, time: f64) -> f64 {
        self.chance_and_integral(time).0
    }

    /// The mean of [`Self::chance_below`] over the times from `start` to `end`.
    pub fn mean_chance_below(&self, start: f64, end: f64) -> f64 {
        // Over a sliver of a cell, the difference of two integrals is lost in their rounding.
        if end - start <= self.cell * 1e-3 {
            return self.chance_below(start.midpoint(end));
        }
        (self.chance_and_integral(end).1 - self.chance_and_integral(start).1) / (end - start)
    }

    fn chance_and_integral(&self, time: f64) -> (f64, f64) {
        let offset = time - self.grid_start;
        if offset <= 0.0 {
            return (0.0, 0.0);
        }
        if self.below.is_empty() {
            return (1.0, offset);
        }
        let point = ((offset / self.cell) as usize).min(CELLS);
        let past_point = offset - point as f64 * self.cell;
        let left = self.below[point];
        let right = self.below.get(point + 1).copied().unwrap_or(left);
        let chance = left + (right - left) * past_point / self.cell;
        (
            chance,
            self.integral[point] + left.midpoint(chance) * past_point,
        )
    }
}
