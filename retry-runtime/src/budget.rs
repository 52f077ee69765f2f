//! The balance of a policy's retry budget, shared by every function that names the policy.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use retry_policy::Budget;

use crate::lock;

pub(crate) struct Balance {
    budget: Budget,
    balance: AtomicU32,
}

impl Balance {
    /// The one balance of this policy in the process.
    pub(crate) fn shared(file_hash: u64, policy: &'static str, budget: Budget) -> &'static Self {
        static BALANCES: Mutex<BTreeMap<(u64, &str), &Balance>> = Mutex::new(BTreeMap::new());
        lock(&BALANCES)
            .entry((file_hash, policy))
            .or_insert_with(|| {
                let balance = AtomicU32::new(budget.full());
                Box::leak(Box::new(Self { budget, balance }))
            })
    }

    pub(crate) fn credit_success(&self) {
        self.update(Budget::after_success);
    }

    /// Takes a token, and says whether the failure may be retried.
    pub(crate) fn charge_failure(&self) -> bool {
        self.budget.allows_retry(self.update(Budget::after_failure))
    }

    /// Returns the new balance. A full or empty one is only read, so threads do not contend.
    fn update(&self, change: impl Fn(&Budget, u32) -> u32) -> u32 {
        let changed = |old| Some(change(&self.budget, old)).filter(|&new| new != old);
        match self.balance.fetch_update(Relaxed, Relaxed, changed) {
            Ok(old) => change(&self.budget, old),
            Err(unchanged) => unchanged,
        }
    }
}
