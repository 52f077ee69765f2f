//: retry = "2"
use retry::delay::{Exponential, Fixed, NoDelay, Range, jitter};
use retry::{OperationResult, retry, retry_with_index};

fn schedules() {
    retry(Fixed::from_millis(100), || read()); //~ unlimited
    retry(NoDelay, read); //~ unlimited
    retry(Exponential::from_millis(10).map(jitter).take(3), read); //~ 4
    retry_with_index(Range::from_millis_inclusive(1, 9).take(5), |_| OperationResult::from(read())); //~ 6
    retry(NoDelay.take(0), read); //~ 1
}
