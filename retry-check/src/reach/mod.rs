//! Which owners reach which: builds the part of the call graph that their attempts can run, and
//! searches it breadth first from each.

mod assemble;
mod edges;
mod leads;
mod network;
mod products;
mod residents;
mod roots;
mod search;
mod setting;
mod shortcuts;

pub use assemble::assemble;
