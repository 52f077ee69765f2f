use retry_runtime::retry;
macro_rules! define {
    ($($v:vis $name:ident($($arg:ident: $ty:ty),*) => $body:expr);+ $(;)?) => {
        $(#[retry(policy = "p")] $v async fn $name($($arg: $ty),*) -> R { $body })+
    };
}
macro_rules! munch {
    () => {};
    ($l:lifetime $p:pat, $b:block $($rest:tt)*) => { $l: loop { if let $p = $b { break $l } } $crate::munch!($($rest)*) };
}
define!(pub a(x: u8) => b().await; b() => { munch!('x Ok(_), { c() }); Ok(()) });
paste::paste! { fn [<c:lower>]() -> R { vec![{ use a as d; d(1) }] } }
cfg_if::cfg_if! { if #[cfg(unix)] { mod m { pub use super::*; } } else { lazy_static! { static ref N: u8 = 3; } } }
