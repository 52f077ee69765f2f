use again::{Classify, Error, retry};

#[derive(Debug, Classify)]
#[classify(crate = again, throttled)]
struct Busy;

#[retry(policy = "fetch", crate = again)]
fn fetch() -> Result<(), Error<Busy>> {
    Err(Busy)
}

fn main() {
    let mut library = 0;
    installed_library::fetch(&mut library).unwrap_err();
    let consumer = fetch().unwrap_err().attempts();
    println!("library {library}, consumer {consumer}");
}
