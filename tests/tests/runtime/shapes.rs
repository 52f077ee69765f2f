//! Every shape of function takes the attribute, retries, and compiles without a warning.

#![deny(warnings, clippy::pedantic)]
// These would be said of the same functions without the attribute.
#![allow(clippy::manual_async_fn, clippy::needless_pass_by_value)]

use std::cell::Cell;
use std::fmt::Display;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use retry_runtime::{Class, Classify, Error, Failure, retry};
use retry_tests::{Fault, Service};
use tracing::instrument;

type Answer = Result<usize, Fault>;

fn send<F: Send>(future: F) -> F {
    future
}

/// `Send`, but not `Sync`.
struct Client {
    service: Service,
    uses: Cell<usize>,
}

impl Client {
    fn flaky() -> Self {
        Self {
            service: Service::flaky(),
            uses: Cell::new(0),
        }
    }

    #[retry(policy = "three")]
    async fn shared(&self) -> Answer {
        self.service.call().await
    }

    #[retry(policy = "three")]
    async fn exclusive(&mut self) -> Answer {
        self.uses.set(self.uses.get() + 1);
        self.service.call().await
    }

    #[retry(policy = "three")]
    async fn owned(self) -> Answer {
        self.uses.set(self.uses.get() + 1);
        self.service.call().await
    }

    #[retry(policy = "three", keep(self))]
    async fn owned_and_changed(mut self) -> Result<usize, Fault> {
        *self.uses.get_mut() += 10;
        self.service.call().await?;
        Ok(self.uses.get())
    }

    #[retry(policy = "three")]
    async fn borrowing(&self) -> Result<&Cell<usize>, Fault> {
        self.service.call().await?;
        Ok(&self.uses)
    }

    #[retry(policy = "three")]
    fn blocking(&mut self) -> Answer {
        *self.uses.get_mut() += 1;
        self.service.call_blocking()
    }
}

#[tokio::test(start_paused = true)]
async fn receivers() {
    assert_eq!(Client::flaky().shared().await, Ok(3));
    assert_eq!(send(Client::flaky().exclusive()).await, Ok(3));
    assert_eq!(send(Client::flaky().owned()).await, Ok(3));
    assert_eq!(send(Client::flaky().owned_and_changed()).await, Ok(30));
    assert_eq!(Client::flaky().borrowing().await.unwrap().get(), 0);
    assert_eq!(Client::flaky().blocking(), Ok(3));
}

#[tokio::test(start_paused = true)]
async fn a_cloned_receiver_can_be_consumed() {
    struct Shared(Service);
    impl Shared {
        #[retry(policy = "three", clone(self))]
        async fn spawning(self: Arc<Self>) -> Answer {
            struct Nested;
            impl Nested {
                fn same(self) -> Self {
                    self
                }
            }
            self::send(Nested.same());
            tokio::spawn(async move { self.0.call().await })
                .await
                .unwrap()
        }
    }
    assert_eq!(
        send(Arc::new(Shared(Service::flaky())).spawning()).await,
        Ok(3)
    );
}

#[tokio::test(start_paused = true)]
async fn generics_lifetimes_and_impl_trait() {
    #[retry(policy = "three")]
    async fn first<'a, T, const N: usize>(
        service: &Service,
        items: &'a [T; N],
    ) -> Result<&'a T, Fault>
    where
        T: Sync,
    {
        service.call().await?;
        Ok(&items[0])
    }

    #[retry(policy = "three")]
    async fn opaque(service: &Service, prefix: impl Display) -> Result<impl Display, Fault> {
        let number = service.call().await?;
        Ok(format!("{prefix}{number}"))
    }

    #[retry(policy = "three")]
    async fn opaque_error(service: &Service) -> Result<usize, impl std::error::Error> {
        service.call().await
    }

    #[retry(policy = "three")]
    async fn any_error<E: Classify, F>(operation: impl Fn() -> F) -> Result<usize, Error<E>>
    where
        F: Future<Output = Result<usize, E>>,
    {
        operation().await
    }

    assert_eq!(send(first(&Service::flaky(), &[7, 8])).await, Ok(&7));
    assert_eq!(
        opaque(&Service::flaky(), "#").await.unwrap().to_string(),
        "#3"
    );
    assert_eq!(opaque_error(&Service::flaky()).await.unwrap(), 3);
    let service = Service::flaky();
    assert_eq!(any_error(|| service.call()).await, Ok(3));
}

#[tokio::test(start_paused = true)]
async fn patterns_and_conditional_parameters() {
    struct Point {
        x: usize,
    }

    #[retry(policy = "three", clone(log))]
    async fn patterns(
        (service, mut log): (&Service, Vec<usize>),
        Point { x }: Point,
        &y: &usize,
        _: String,
        r#type: usize,
        #[cfg(any())] absent: String,
    ) -> Result<Vec<usize>, Fault> {
        log.push(x + y + r#type);
        service.call().await?;
        Ok(log)
    }

    let service = Service::flaky();
    let call = patterns((&service, vec![]), Point { x: 1 }, &2, String::new(), 4);
    assert_eq!(send(call).await, Ok(vec![7]));
}

#[tokio::test(start_paused = true)]
async fn parameters_that_are_not_sync_leave_the_future_send() {
    #[retry(policy = "three")]
    async fn boxed(
        service: &Service,
        make: Box<dyn Fn() -> usize + Send>,
        out: &mut Vec<usize>,
    ) -> Answer {
        fn consume(mut sink: impl AsMut<Vec<usize>>, value: usize) {
            sink.as_mut().push(value);
        }
        consume(out, make());
        service.call().await
    }

    let mut out = vec![];
    assert_eq!(
        send(boxed(&Service::flaky(), Box::new(|| 1), &mut out)).await,
        Ok(3)
    );
    assert_eq!(out, [1, 1, 1]);
}

#[tokio::test(start_paused = true)]
async fn an_error_that_is_not_send_leaves_the_future_send() {
    #[retry(policy = "three")]
    async fn boxed_error(service: &Service) -> Result<Rc<usize>, Box<dyn std::error::Error>> {
        let result = service.call().await;
        Ok(Rc::new(
            result.map_err(|fault| fault.classify().error(fault))?,
        ))
    }

    assert_eq!(*send(boxed_error(&Service::flaky())).await.unwrap(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_future_that_is_not_send() {
    #[retry(policy = "three")]
    async fn local(service: Rc<Service>) -> Answer {
        let held = Rc::clone(&service);
        held.call().await
    }

    assert_eq!(local(Rc::new(Service::flaky())).await, Ok(3));
}

#[tokio::test(start_paused = true)]
async fn aliases_and_common_error_types() {
    type Detailed<T> = Result<T, Error<Fault>>;

    #[retry(policy = "three")]
    async fn detailed(service: &Service) -> Detailed<usize> {
        Ok(service.call().await? + 1)
    }

    #[retry(policy = "three")]
    async fn io(service: &Service) -> std::io::Result<usize> {
        service
            .call()
            .await
            .map_err(|_| std::io::ErrorKind::ConnectionRefused.into())
    }

    #[retry(policy = "three")]
    async fn anyhow(service: &Service) -> anyhow::Result<usize> {
        Ok(service
            .call()
            .await
            .map_err(|fault| Failure::throttled().error(fault))?)
    }

    #[retry(policy = "untimed", classify = |()| Class::Throttled)]
    async fn unit(service: &Service) -> Result<usize, ()> {
        service.call().await.map_err(drop)
    }

    #[retry(policy = "at_capacity")]
    async fn borrowed<'a>(service: &Service, text: &'a str) -> Result<usize, Error<&'a str>> {
        service.call().await.map_err(|_| text)
    }

    assert_eq!(detailed(&Service::flaky()).await, Ok(4));
    assert_eq!(io(&Service::flaky()).await.unwrap(), 3);
    assert_eq!(anyhow(&Service::flaky()).await.unwrap(), 3);
    assert_eq!(unit(&Service::flaky()).await, Ok(3));
    assert_eq!(
        borrowed(&Service::flaky(), &String::from("At Capacity")).await,
        Ok(3)
    );
}

#[tokio::test(start_paused = true)]
async fn return_and_question_mark_end_only_the_attempt() {
    #[retry(policy = "three")]
    async fn early(service: &Service) -> Answer {
        #![allow(clippy::needless_return, clippy::question_mark)]
        if let Err(fault) = service.call().await {
            return Err(fault);
        }
        return service.call().await;
    }

    assert_eq!(early(&Service::flaky()).await, Ok(4));
}

#[tokio::test(start_paused = true)]
async fn native_traits() {
    trait Store {
        fn service(&self) -> &Service;

        #[retry(policy = "three")]
        async fn provided(&self) -> Answer {
            self.service().call().await
        }

        fn required(&mut self) -> impl Future<Output = Answer> + Send;
    }

    impl Store for Client {
        fn service(&self) -> &Service {
            &self.service
        }

        #[retry(policy = "three")]
        async fn required(&mut self) -> Answer {
            self.service.call().await
        }
    }

    assert_eq!(Store::provided(&Client::flaky()).await, Ok(3));
    assert_eq!(Store::required(&mut Client::flaky()).await, Ok(3));
}

#[async_trait]
trait Boxed: Send {
    fn next(&mut self) -> Answer;

    #[retry(policy = "three")]
    async fn provided(&mut self) -> Answer {
        self.next()
    }

    async fn required(&mut self, body: Vec<u8>, pair: (u8, String), name: &str) -> Answer;
    async fn traced_outside(&mut self, body: String) -> Answer;
    async fn traced_inside(self: Box<Self>, body: String) -> Result<usize, Error<Fault>>;
}

#[async_trait]
impl Boxed for Client {
    fn next(&mut self) -> Answer {
        self.service.call_blocking()
    }

    #[retry(policy = "three", clone(body), on_retry = |_, _, _| *self.uses.get_mut() += 1)]
    async fn required(&mut self, mut body: Vec<u8>, (_, text): (u8, String), name: &str) -> Answer {
        body.push(0);
        self.service.call().await?;
        Ok(body.len() + text.len() + name.len() + self.uses.get())
    }

    #[instrument(skip(self), err)]
    #[retry(policy = "three", clone(body))]
    async fn traced_outside(&mut self, body: String) -> Answer {
        drop(body);
        self.service.call().await
    }

    #[retry(policy = "three")]
    #[instrument(skip(self))]
    async fn traced_inside(self: Box<Self>, body: String) -> Result<usize, Error<Fault>> {
        Ok(self.service.call().await? + body.len())
    }
}

#[tokio::test(start_paused = true)]
async fn async_trait_methods() {
    let client = || Box::new(Client::flaky()) as Box<dyn Boxed>;
    assert_eq!(client().provided().await, Ok(3));
    assert_eq!(
        client().required(vec![], (0, "ab".into()), "c").await,
        Ok(6)
    );
    assert_eq!(client().traced_outside(String::new()).await, Ok(3));
    assert_eq!(client().traced_inside("a".into()).await, Ok(4));
}

#[tokio::test(start_paused = true)]
async fn instrument_in_either_order() {
    #[instrument(skip(service), ret, err)]
    #[retry(policy = "three")]
    async fn outside(service: Service, name: String) -> Answer {
        Ok(service.call().await? + name.len())
    }

    #[retry(policy = "three")]
    #[instrument(skip(service))]
    async fn inside(service: Service, name: String) -> Answer {
        Ok(service.call().await? + name.len())
    }

    #[instrument(skip_all)]
    #[retry(policy = "three", clone(name))]
    fn blocking(service: &Service, name: String) -> Answer {
        Ok(service.call_blocking()? + name.into_bytes().len())
    }

    #[instrument(skip_all, err)]
    #[retry(policy = "three", keep(total))]
    fn blocking_with_err(service: &Service, mut total: usize) -> Answer {
        total += 1;
        service.call_blocking().map(|_| total)
    }

    assert_eq!(send(outside(Service::flaky(), "a".into())).await, Ok(4));
    assert_eq!(send(inside(Service::flaky(), "a".into())).await, Ok(4));
    assert_eq!(blocking(&Service::flaky(), "a".into()), Ok(4));
    assert_eq!(blocking_with_err(&Service::flaky(), 0), Ok(3));
}

#[tokio::test(start_paused = true)]
async fn functions_that_return_an_async_block() {
    #[retry(policy = "three")]
    fn opaque(service: Service) -> impl Future<Output = Answer> + Send {
        async move { service.call().await }
    }

    #[retry(policy = "three")]
    fn boxed(service: &Service) -> Pin<Box<dyn Future<Output = Answer> + Send + '_>> {
        Box::pin(async move { service.call().await })
    }

    assert_eq!(opaque(Service::flaky()).await, Ok(3));
    assert_eq!(boxed(&Service::flaky()).await, Ok(3));
}

macro_rules! method {
    ($name:ident, $policy:literal, $this:ident, $output:ty, $body:block) => {
        impl Client {
            #[retry(policy = $policy)]
            async fn $name(&mut $this) -> $output $body
        }
    };
}

method!(generated, "three", self, Answer, {
    self.service.call().await
});

#[tokio::test(start_paused = true)]
async fn cfg_attr_and_macro_rules() {
    #[cfg_attr(test, retry(policy = "three"))]
    async fn conditional(service: &Service) -> Answer {
        service.call().await
    }

    assert_eq!(conditional(&Service::flaky()).await, Ok(3));
    assert_eq!(Client::flaky().generated().await, Ok(3));
}

/// Nothing that the expansion names can be shadowed, and nothing that it declares leaks.
mod hygiene {
    #![no_implicit_prelude]
    #![allow(dead_code, non_camel_case_types)]

    use ::retry_runtime as renamed;

    struct Ok;
    struct Some;
    struct u8;
    mod core {}

    #[renamed::retry(policy = "three", crate = renamed, clone(__retry_error), fallback = service.call(), limits = renamed::Limits::new(), on_retry = |_, _, _| ())]
    pub async fn clashing(
        service: &::retry_tests::Service,
        __retry_call: usize,
        __retry_error: usize,
    ) -> super::Answer {
        service.call().await.map(|_| __retry_call + __retry_error)
    }
}

#[tokio::test(start_paused = true)]
async fn the_expansion_is_hygienic() {
    assert_eq!(hygiene::clashing(&Service::flaky(), 1, 2).await, Ok(3));
}
