//! The alarms that this thread has set lately, for later attempts to join.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::task::Waker;

use tokio::runtime::{self, Handle};
use tokio::time::Instant;

use super::alarm::{Alarm, Place, WhenEmpty};
use crate::clock::Nanos;

/// Each length of time limit in use needs one, or up to 17 while its attempts nearly use it up.
const MAX_ALARMS: usize = 64;
/// A paused clock moves when the runtime idles, and alarms are swept then. So one pays only once
/// this many attempts have begun at the same instant.
const MIN_SHARERS_WHILE_PAUSED: u8 = 3;

thread_local! {
    /// The one that was set last comes first.
    static RECENT: RefCell<Vec<Setting>> = const { RefCell::new(Vec::new()) };
    /// The next attempt mostly joins the alarm that the last one left, and handing its count over
    /// saves two atomic operations.
    static LAST_LEFT: Cell<Option<Arc<Alarm>>> = const { Cell::new(None) };
    static PAUSED: Cell<Option<Paused>> = const { Cell::new(None) };
}

/// An alarm that serves the expiries from `rings_at` to `last_expiry`.
struct Setting {
    alarm: Kept,
    runtime: runtime::Id,
    rings_at: Instant,
    last_expiry: Instant,
    slack: Nanos,
    /// Saves asking the alarm again, which takes its lock.
    has_rung: bool,
}

/// The last runtime whose clock was found paused, and its latest attempts that found no alarm.
#[derive(Clone, Copy)]
struct Paused {
    runtime: runtime::Id,
    began: Instant,
    attempts: u8,
}

struct Kept(Arc<Alarm>);

impl Drop for Kept {
    fn drop(&mut self) {
        self.0.retire();
    }
}

/// Has `waker` woken at `expiry` or shortly before. `None` if the attempt needs a timer of its own.
#[inline]
pub(super) fn join(expiry: Instant, length: Nanos, waker: &Waker) -> Option<(Arc<Alarm>, Place)> {
    let runtime = Handle::current().id();
    let join = |recent: &RefCell<Vec<Setting>>| {
        let mut recent = recent.try_borrow_mut().ok()?;
        for setting in recent.iter_mut() {
            let suits = setting.runtime == runtime
                && (setting.rings_at..=setting.last_expiry).contains(&expiry);
            if suits && !setting.has_rung {
                match join_alarm(&setting.alarm.0, waker) {
                    None => setting.has_rung = true,
                    joined => return joined,
                }
            }
        }
        let when_empty = plan_alarm(runtime, expiry.checked_sub(length.duration())?)?;
        let alarm = set_alarm(&mut recent, runtime, expiry, length.slack(), when_empty);
        join_alarm(alarm, waker)
    };
    RECENT.try_with(join).ok()?
}

#[inline]
pub(super) fn leave(alarm: Arc<Alarm>, place: Place) {
    alarm.leave(place);
    let _ = LAST_LEFT.try_with(|last| last.set(Some(alarm)));
}

#[inline]
fn join_alarm(alarm: &Arc<Alarm>, waker: &Waker) -> Option<(Arc<Alarm>, Place)> {
    let place = alarm.join(waker)?;
    let last = LAST_LEFT.try_with(Cell::take).ok().flatten();
    let same = last.filter(|last| Arc::ptr_eq(last, alarm));
    Some((same.unwrap_or_else(|| Arc::clone(alarm)), place))
}

/// `None` if an alarm would not pay for an attempt that `began` then.
fn plan_alarm(runtime: runtime::Id, began: Instant) -> Option<WhenEmpty> {
    let earlier = match PAUSED.get().filter(|paused| paused.runtime == runtime) {
        None if clock_is_running() => return Some(WhenEmpty::Stay),
        Some(paused) if paused.began == began => paused.attempts,
        _ => 0,
    };
    let attempts = earlier.saturating_add(1);
    PAUSED.set(Some(Paused {
        runtime,
        began,
        attempts,
    }));
    (attempts >= MIN_SHARERS_WHILE_PAUSED).then_some(WhenEmpty::Sweep)
}

#[cold]
fn set_alarm(
    recent: &mut Vec<Setting>,
    runtime: runtime::Id,
    expiry: Instant,
    slack: Nanos,
    when_empty: WhenEmpty,
) -> &Arc<Alarm> {
    // One that is set for another length of limit may be about to serve again.
    let spent = recent.iter().position(|setting| {
        let alarm = &setting.alarm.0;
        alarm.is_empty() && (setting.slack == slack || !alarm.is_set())
    });
    let alarm = spent.map_or_else(|| Kept(Alarm::new()), |index| recent.remove(index).alarm);
    alarm.0.set(expiry, when_empty);
    recent.truncate(MAX_ALARMS - 1);
    let setting = Setting {
        alarm,
        runtime,
        rings_at: expiry,
        last_expiry: expiry.checked_add(slack.duration()).unwrap_or(expiry),
        slack,
        has_rung: false,
    };
    recent.insert(0, setting);
    &recent[0].alarm.0
}

/// Tokio does not say whether its clock is paused. A running one moves or, if it is too coarse to
/// have moved yet, agrees with the system's.
fn clock_is_running() -> bool {
    let before = Instant::now();
    before.into_std() == std::time::Instant::now() || Instant::now() > before
}
