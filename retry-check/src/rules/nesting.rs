//! What the two nesting rules share: the evidence, the arithmetic and the remedies.

use retry_policy::{Nested, Policy};

use super::context::COUNT_KEYS;
use super::{Chain, Context, Finding, Rule, Size, wording};
use crate::analysis::{Nesting, OwnerId, OwnerKind};

/// The nestings whose outer owner is in a member.
pub(super) fn in_members<'a>(context: &Context<'a>) -> impl Iterator<Item = &'a Nesting> {
    let nestings = context.analysis.nestings.iter();
    nestings.filter(|nesting| context.is_member(context.owner(nesting.outer).package))
}

/// `verb` says how surely the attempts multiply.
pub(super) fn finding(
    context: &Context<'_>,
    rule: &'static Rule,
    nesting: &Nesting,
    verb: &str,
) -> Finding {
    let (outer, inner) = (context.owner(nesting.outer), context.owner(nesting.inner));
    let (outer_name, inner_name) = wording::pair(&outer.place.function, &inner.place.function);
    let mut message = if nesting.outer == nesting.inner {
        format!("`{outer_name}` calls itself while retrying, so its retries {verb}")
    } else if outer_name == inner_name {
        format!("two layers of retries in `{outer_name}` {verb}")
    } else {
        format!("retries in `{outer_name}` {verb} those in `{inner_name}`")
    };
    let product = wording::product(&nesting.factors, nesting.total_attempts);
    if let Some(product) = &product {
        message += &format!(": {product}");
    }
    let mut finding = context.owner_finding(rule, nesting.outer, "outer: ", message);
    let remark = format!("inner: {}", wording::owner(inner));
    context.lead_to(&mut finding, &nesting.path, nesting.inner, remark);
    let policies = [nesting.outer, nesting.inner].map(|id| context.policy_of(id));
    let counts = match policies {
        [Some(outer), Some(inner)] if outer.is_same(&inner) => {
            vec![outer.label(COUNT_KEYS, "both counts")]
        }
        _ => (policies.iter().zip(["the outer count", "the inner count"]))
            .filter_map(|(policy, text)| Some(policy.as_ref()?.label(COUNT_KEYS, text)))
            .collect(),
    };
    finding.related.extend(counts);
    if product.is_some() && nesting.factors.len() > 2 && nesting.outer != nesting.inner {
        finding
            .notes
            .push("the further factors are owners that the inner one reaches in turn".into());
    }
    finding.size = Size::of_attempts(nesting.total_attempts, &nesting.factors);
    finding.chain = Some(Chain {
        outer: nesting.outer,
        inner: nesting.inner,
        path: nesting.path.clone(),
    });
    add_fixes(context, nesting, &mut finding);
    finding
}

fn add_fixes(context: &Context<'_>, nesting: &Nesting, finding: &mut Finding) {
    if nesting.outer == nesting.inner {
        finding.fix(
            "move the recursion into a function that does not retry, and retry only around it",
            [],
        );
        return;
    }
    if let (Some(outer), Some(inner)) = (
        context.policy_of(nesting.outer),
        context.editable_policy_of(nesting.inner),
    ) {
        let deferring = Policy {
            nested: Nested::Defer,
            ..inner.policy
        };
        if inner.policy.nested == Nested::Defer {
            finding
                .notes
                .push(deferral_note(&inner.policy, &outer.policy));
        } else if deferring.always_defers_to(&outer.policy) {
            let advice =
                inner.edit("leave the retries to the outer function while both run in one task");
            finding.fix(advice, ["nested = \"defer\"".into()]);
        }
    } else if context
        .policy_of(nesting.inner)
        .is_some_and(|inner| inner.policy.nested == Nested::Defer)
    {
        finding
            .notes
            .push("`nested = \"defer\"` holds only under another `#[retry]`".into());
    }
    turn_off(context, nesting.inner, "inner", finding);
    turn_off(context, nesting.outer, "outer", finding);
}

fn deferral_note(inner: &Policy<'_>, outer: &Policy<'_>) -> String {
    let kept = inner.retry_on.iter().filter(|&class| !outer.retries(class));
    let kept: Vec<_> = kept.map(|class| format!("`{}`", class.name())).collect();
    match kept.is_empty() {
        true => "`nested = \"defer\"` does not hold across a spawn".into(),
        false => format!(
            "`nested = \"defer\"` does not cover {}, which the outer policy does not retry",
            kept.join(", ")
        ),
    }
}

/// Offers to reduce one owner to a single attempt.
pub(super) fn turn_off(context: &Context<'_>, id: OwnerId, role: &str, finding: &mut Finding) {
    let owner = context.owner(id);
    let function = wording::item(&owner.place.function);
    if !context.is_member(owner.package) {
        return;
    }
    match (
        context.editable_policy_of(id),
        &owner.off_switch,
        owner.kind,
    ) {
        (Some(policy), ..) if context.users(policy).len() == 1 => {
            let advice = policy.edit(&format!("give the {role} function a single attempt"));
            finding.fix(advice, [policy.count_line(1)]);
        }
        (Some(policy), ..) if role == "inner" => {
            let name = context.free_policy_name(owner.package, policy.name, "_once");
            let advice = format!(
                "give `{function}` a single attempt, with `policy = {name:?}` and this in retry.toml"
            );
            finding.fix(advice, single_attempt_table(&name, &policy.policy));
        }
        (Some(_), ..) => finding.fix(format!("remove the `#[retry]` from `{function}`"), []),
        (None, Some(switch), kind) => {
            let mut advice = format!("turn the {role} {}'s retries off", wording::kind(kind));
            // A helper's last place may be the library's call and not the settings that it is given.
            if kind != OwnerKind::Helper
                && let Some(place) = owner.via.last()
            {
                advice += &format!(" (they come from {}:{})", place.file, place.line);
            }
            finding.fix(advice, switch.lines().map(String::from));
        }
        (None, None, OwnerKind::Loop) => {
            finding.fix(
                format!("remove the {role} loop from `{function}`, and return the first error"),
                [],
            );
        }
        (None, None, kind) => {
            let advice = match owner.via.first().filter(|_| kind == OwnerKind::Helper) {
                Some(helper) => format!(
                    "in `{function}`, make the {role} call once, without the retries of `{}`",
                    wording::item(&helper.function)
                ),
                None => format!("make the {role} call in `{function}` a single attempt"),
            };
            finding.fix(advice, []);
        }
    }
}

/// A policy with one attempt that keeps the limits and the promise of `like`.
fn single_attempt_table(name: &str, like: &Policy<'_>) -> [String; 5] {
    let limit = |key, limit: Option<_>| {
        let line = limit.and_then(|limit| wording::time_limit(key, limit));
        line.unwrap_or_else(|| format!("{key} = \"none\""))
    };
    [
        wording::policy_header(name),
        "max_attempts = 1".into(),
        limit("attempt_timeout", like.attempt_timeout),
        limit("deadline", like.deadline),
        format!("idempotent = {}", like.idempotent),
    ]
}
