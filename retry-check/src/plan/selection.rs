//! Which policies a command line asks about.

use std::path::Path;

use toml::{Table, Value};

use super::incidents::History;
use super::sizing::{self, MODEST_DELAY, MODEST_JITTER};
use super::subject::Subject;
use super::{Args, Error};
use crate::workspace;

const EXAMPLE: &str = "describe a policy with flags, such as `--max-retries 4 --base-delay 100ms`";

/// The declared policies with the flags laid over them, or the one that the flags describe.
pub(super) fn select(
    args: &Args,
    manifest_path: Option<&Path>,
    history: Option<&History>,
) -> Result<Vec<Subject>, Error> {
    let mut flags = args.flags.keys();
    if args.policy.is_some() {
        let declared = Subject::declared(manifest_path, args.policy.as_deref())?;
        return declared.iter().map(|policy| policy.with(&flags)).collect();
    }
    if flags.is_empty() {
        let lack = match Subject::declared(manifest_path, None) {
            Ok(declared) if declared.is_empty() => "the workspace declares no policy".to_owned(),
            Err(error) if matches!(error.downcast_ref(), Some(workspace::Error::NoManifest(_))) => {
                error.to_string()
            }
            declared => return declared,
        };
        if args.target.is_none() {
            return Err(format!("{lack}; {EXAMPLE}").into());
        }
        flags.insert("jitter".into(), MODEST_JITTER.0.into());
    }
    Ok(vec![described(flags, args, history)?])
}

/// The policy of flags alone. What they leave out is what the question asks for, if it does.
fn described(mut keys: Table, args: &Args, history: Option<&History>) -> Result<Subject, Error> {
    let has = |keys: &Table, names: [&str; 2]| names.iter().any(|name| keys.contains_key(*name));
    let count = |key| keys.get(key).and_then(Value::as_integer);
    let is_single = count("max_attempts") == Some(1) || count("max_retries") == Some(0);
    if !is_single && !has(&keys, ["base_delay", "delays"]) {
        if args.target.is_none() {
            return Err("the policy needs `--base-delay`, such as 100ms, or `--delays`".into());
        }
        keys.insert("base_delay".into(), MODEST_DELAY.into());
    }
    if has(&keys, ["max_attempts", "max_retries"]) {
        return Subject::from_flags(keys);
    }
    if let Some(delays) = keys.get("delays").and_then(Value::as_array) {
        keys.insert("max_retries".into(), (delays.len() as i64).into());
        return Subject::from_flags(keys);
    }

    let with_attempts = |attempts: u32| {
        let mut keys = keys.clone();
        keys.insert("max_attempts".into(), attempts.into());
        Subject::from_flags(keys)
    };
    let shape = with_attempts(1)?;
    let attempts = match history.zip(args.target) {
        // If there is no such count, the plan says so.
        Some((history, target)) => {
            sizing::fewest_attempts(&shape.policy(), history.lengths(None), target).or(Some(1))
        }
        None => args
            .outage
            .and_then(|outage| shape.policy().attempts_to_outlast(outage)),
    };
    with_attempts(attempts.ok_or(
        "the policy needs `--max-attempts`, which counts the first call, or `--max-retries`",
    )?)
}
