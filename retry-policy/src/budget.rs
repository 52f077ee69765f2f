//! The token arithmetic of gRPC's retry throttling (proposal A6).

/// Balances count thousandths of a token, the precision that gRPC specifies.
const TOKEN: u32 = 1000;

/// An allowance of retries that a policy's calls share.
///
/// A retryable failure takes a token and a success returns `token_ratio` of one. Retries stop
/// while no more than half of `max_tokens` is left. The caller keeps the balance, starting from
/// [`full`](Self::full), and changes it only through these methods.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    /// The tokens at the start, and the most there can be.
    pub max_tokens: u32,
    /// The tokens that a success returns, to three decimal places.
    pub token_ratio: f64,
}

impl Budget {
    /// The greatest `max_tokens`.
    pub const MAX_TOKENS: u32 = 1_000_000;
    /// The least `token_ratio`.
    pub const MIN_TOKEN_RATIO: f64 = 1.0 / TOKEN as f64;

    /// The balance before any failure.
    pub const fn full(&self) -> u32 {
        self.max_tokens.saturating_mul(TOKEN)
    }

    /// The balance after an attempt that failed with a class that the policy retries.
    pub const fn after_failure(&self, balance: u32) -> u32 {
        balance.saturating_sub(TOKEN)
    }

    /// The balance after an attempt that succeeded.
    pub const fn after_success(&self, balance: u32) -> u32 {
        // Further decimals are dropped; the nudge keeps 1.001 from being read as 1.000999….
        let refund = (self.token_ratio * TOKEN as f64 + 1e-6) as u32;
        let balance = balance.saturating_add(refund);
        if balance < self.full() {
            balance
        } else {
            self.full()
        }
    }

    /// Whether a failure may be retried, given the balance [after it](Self::after_failure).
    pub const fn allows_retry(&self, balance: u32) -> bool {
        balance > self.full() / 2
    }

    /// How many failures in a row may be retried, starting from a full balance.
    pub const fn retries_when_full(&self) -> u32 {
        self.max_tokens.saturating_sub(1) / 2
    }

    /// The least `max_tokens` that [pays for](Self::retries_when_full) this many retries in a row.
    pub const fn tokens_for(retries: u64) -> u64 {
        retries.saturating_mul(2).saturating_add(1)
    }
}
