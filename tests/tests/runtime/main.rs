//! The attribute and the runtime together, under a paused clock.

mod shapes;
