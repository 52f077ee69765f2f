//! Memory, in calm and under stress. Counters and observers are process-wide, so tests take turns.

mod allocator;
mod footprint;
mod future_size;
mod stress;

use std::sync::{Mutex, MutexGuard, PoisonError};

fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}
