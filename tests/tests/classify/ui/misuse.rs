use std::time::Duration;

use retry_runtime::Classify;

#[derive(Classify)]
enum NoClass {
    #[classify(permanent)]
    BadKey,
    Busy,
}

#[derive(Classify)]
#[classify(transient)]
struct UnknownClass;

#[derive(Classify)]
#[classify(throttled, timeout)]
struct TwoClasses;

#[derive(Classify)]
struct ClassOnField(#[classify(throttled)] u8);

#[derive(Classify)]
#[classify(throttled)]
struct ClassAndTransparentField(#[classify(transparent)] std::io::Error);

#[derive(Classify)]
#[classify(transparent)]
struct NoField;

#[derive(Classify)]
#[classify(transparent)]
struct WhichField(std::io::Error, std::io::Error);

#[derive(Classify)]
#[classify(throttled, retry_after)]
struct HintOnType(Duration);

#[derive(Classify)]
#[classify(throttled)]
struct TwoHints(#[classify(retry_after)] Duration, #[classify(retry_after)] Duration);

#[derive(Classify)]
#[classify(throttled)]
struct HintInSeconds(#[classify(retry_after)] u64);

#[derive(Classify)]
enum CrateOnVariant {
    #[classify(permanent, crate = retry_runtime)]
    BadKey,
}

#[derive(Classify)]
union Union {
    code: u8,
}

fn main() {
    // A faulty derive still implements the trait, so this adds no error.
    let _ = UnknownClass.classify();
}
