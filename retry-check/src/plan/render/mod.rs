//! Plans as text, JSON and a picture.

mod history;
mod human;
mod svg;
mod timeline;
mod words;

use serde::Serialize;

pub(super) use human::human;
pub(super) use svg::svg;

use super::Plan;
use super::incidents::Usage;

#[derive(Serialize)]
struct Document<'p> {
    version: u32,
    #[serde(flatten)]
    plan: Option<&'p Plan<'p>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plans: Option<&'p [Plan<'p>]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log: Option<&'p Usage>,
}

/// The one policy that was asked for at the top level; several, or all there are, under `plans`.
pub(super) fn json(plans: &[Plan<'_>], is_all: bool, log: Option<&Usage>) -> String {
    let (plan, plans) = match plans {
        [plan] if !is_all => (Some(plan), None),
        _ => (None, Some(plans)),
    };
    let document = Document {
        version: 1,
        plan,
        plans,
        log,
    };
    serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
}
