//! `cargo retry-check plan`: a policy's arithmetic, and how it fares against outages.
//!
//! Every wait comes from `retry-policy`. Nothing is sent, and the same input gives the same output.

mod args;
mod elapsed;
mod incidents;
mod load;
mod outage;
mod render;
mod schedule;
mod search;
mod selection;
mod sizing;
mod subject;
mod survival;
mod units;

use std::path::Path;

use serde::Serialize;

pub use args::Args;

use args::Format;
use incidents::{History, Incidents};
use load::Load;
use outage::Outage;
use schedule::Schedule;
use sizing::Sizing;
use subject::Subject;

/// The clients of the picture's load curve, unless `--clients` gives their number.
const CLIENTS_DRAWN: u32 = 1000;

/// Why there is no plan: a fault of the workspace, of a flag, or of a file that one names.
type Error = Box<dyn std::error::Error>;

/// All that was asked about one policy.
#[derive(Debug, Serialize)]
struct Plan<'s> {
    #[serde(skip)]
    subject: &'s Subject,
    policy: Option<&'s str>,
    file: Option<&'s str>,
    #[serde(flatten)]
    schedule: Schedule,
    outage: Option<Outage>,
    incidents: Option<Incidents>,
    sizing: Option<Sizing>,
    load: Option<Load>,
}

/// Makes the plan, writes the picture if one is asked for, and returns what to print.
pub fn run(args: &Args, manifest_path: Option<&Path>) -> Result<String, Error> {
    let history = args.incidents.as_deref().map(History::read).transpose()?;
    let subjects = selection::select(args, manifest_path, history.as_ref())?;
    let is_all = args.policy.is_none() && subjects[0].name.is_some();
    if args.svg.is_some() && subjects.len() > 1 {
        return Err(Error::from(
            "`--svg` draws one policy; name one that is declared once",
        ));
    }
    let plans = subjects
        .iter()
        .map(|subject| Plan::of(subject, args, history.as_ref()));
    let plans = plans.collect::<Result<Vec<_>, _>>()?;
    if args.fan_out.is_some() && plans.iter().all(|plan| plan.outage.is_none()) {
        return Err(Error::from(
            "`--fan-out` needs an outage, such as `--outage 10m`",
        ));
    }

    if let Some(path) = &args.svg {
        std::fs::write(path, render::svg(&plans[0]))
            .map_err(|error| Error::from(format!("cannot write `{}`: {error}", path.display())))?;
    }
    let usage = history.as_ref().and_then(|history| history.usage.as_ref());
    Ok(match args.format {
        Format::Human => render::human(&plans, usage),
        Format::Json => render::json(&plans, is_all, usage),
    })
}

impl<'s> Plan<'s> {
    fn of(subject: &'s Subject, args: &Args, history: Option<&History>) -> Result<Self, Error> {
        let (name, policy) = (subject.name.as_deref(), subject.policy());
        let outage = args.outage.or(policy.survives);
        let clients = args.clients.or(args.svg.as_ref().map(|_| CLIENTS_DRAWN));
        let lengths = history
            .map(|history| history.lengths(name))
            .filter(|lengths| lengths.count > 0);
        let sizing = lengths
            .zip(args.target)
            .map(|(lengths, target)| Sizing::of(subject, lengths, target));
        Ok(Self {
            subject,
            policy: name,
            file: subject.file.as_deref(),
            schedule: Schedule::of(&policy),
            outage: outage.map(|length| Outage::of(&policy, length, args.fan_out.unwrap_or(1))),
            incidents: history.map(|history| history.judge(name, &policy)),
            sizing: sizing.transpose()?,
            load: clients.map(|clients| Load::of(&policy, clients, outage)),
        })
    }
}
