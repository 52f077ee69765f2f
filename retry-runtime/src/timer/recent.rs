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

thread_local! {
    /// The one that was set last comes first.
    static RECENT: RefCell<Vec<Setting>> = const { RefCell::new(Vec::new()) };
    /// The next attempt mostly joins the alarm that the last one left, and handing its count over
    /// saves two atomic operations.
    static LAST_LEFT: Cell<Option<Arc<Alarm>>> = const { Cell::new(None) };
    /// The last runtime whose clock was found paused, and when an attempt last began on it.
    static PAUSED: Cell<Option<(runtime::Id, Instant)>> = const { Cell::new(None) };
}

/// An alarm that serves the expiries from `rings_at` to `last_expiry`.
struct Setting {
    alarm: Kept,
    runtime: runtime::Id,
    rings_at: Instant,
    last_expiry: Instant,
    slack: Nanos,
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
        let suits = |setting: &&Setting| {
            setting.runtime == runtime && (setting.rings_at..=setting.last_expiry).contains(&expiry)
        };
        let mut suitable = recent.iter().filter(suits);
        suitable
            .find_map(|setting| join_alarm(&setting.alarm.0, waker))
            .or_else(|| join_alarm(set_alarm(&mut recent, runtime, expiry, length)?, waker))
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

#[cold]
fn set_alarm(
    recent: &mut Vec<Setting>,
    runtime: runtime::Id,
    expiry: Instant,
    length: Nanos,
) -> Option<&Arc<Alarm>> {
    let when_empty =
        if PAUSED.get().is_none_or(|(paused, _)| paused != runtime) && clock_is_running() {
            WhenEmpty::Stay
        } else {
            // A paused clock moves when the runtime idles, and alarms are swept then. So one pays
            // only if several attempts begin at the same instant.
            let began = Some((runtime, expiry.checked_sub(length.duration())?));
            if PAUSED.replace(began) != began {
                return None;
            }
            WhenEmpty::Sweep
        };
    let slack = length.slack();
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
    };
    recent.insert(0, setting);
    Some(&recent[0].alarm.0)
}

/// Tokio does not say whether its clock is paused. A running one moves or, if it is too coarse to
/// have moved yet, agrees with the system's.
fn clock_is_running() -> bool {
    let before = Instant::now();
    before.into_std() == std::time::Instant::now() || Instant::now() > before
}
