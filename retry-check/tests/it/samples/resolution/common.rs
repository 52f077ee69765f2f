use async_trait::async_trait;
use futures::future::{self, BoxFuture, FutureExt, TryFutureExt};
use futures::stream::{self, FuturesUnordered, Stream, StreamExt, TryStreamExt};
use std::collections::*;
use std::future::Future;
use std::marker::PhantomData;
use std::ops::Deref;
use std::pin::Pin;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, RwLock};
use std::task::{Context, Poll};
use tokio::sync::{mpsc, oneshot, watch};

pub type R = std::io::Result<()>;
pub type Fut = BoxFuture<'static, R>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct A;
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct B;

impl A { #[a] pub async fn get(&self) -> R { Ok(()) } }
impl B { #[b] pub async fn get(&self) -> R { Ok(()) } }
#[a] pub async fn a() -> R { Ok(()) }
#[b] pub async fn b() -> R { Ok(()) }

#[async_trait]
pub trait Store: Send + Sync { async fn load(&self) -> R; }
#[async_trait]
impl Store for A { #[a] async fn load(&self) -> R { Ok(()) } }
#[async_trait]
impl Store for B { #[b] async fn load(&self) -> R { Ok(()) } }

pub fn flag() -> bool { std::env::args().count() > 1 }
pub fn run<F: Future>(future: F) -> F::Output { futures::executor::block_on(future) }
