// A model of the standard library and of the crates as basic as it (see `names/foreign.rs`).
//
// This file is data: the checker reads it, and the compiler never does. It says only how values
// pass through containers, iterators and futures. Items are found by name, whatever their module,
// so one stands for all that share its name. `_` is a type that does not matter. Iterators and
// streams are one trait, and awaiting or unwrapping a value that needs neither changes nothing.

trait Fn { type Output; }
use Fn as FnMut;
use Fn as FnOnce;
trait AsyncFn { type Output; }
use AsyncFn as AsyncFnMut;
use AsyncFn as AsyncFnOnce;

trait Deref { type Target; fn deref(&self) -> &Self::Target; }
trait Index<I> { type Output; }
trait Default { fn default() -> Self; }
trait From<T> { fn from(value: T) -> Self; }
trait TryFrom<T> { fn try_from(value: T) -> Result<Self>; }
trait FromStr { fn from_str(text: _) -> Result<Self>; }
trait Into<T> { fn into(self) -> T; }
trait AsRef<T> { fn as_ref(&self) -> &T; }
trait AsMut<T> { fn as_mut(&mut self) -> &mut T; }
trait Borrow<T> { fn borrow(&self) -> &T; }
trait FromIterator<T> { fn from_iter<I>(items: I) -> Self; }

trait Universal {
    fn clone(&self) -> Self;
    fn to_owned(&self) -> Self;
    fn instrument(self, span: _) -> Self;
    fn in_current_span(self) -> Self;
    fn boxed(self) -> Self;
    fn boxed_local(self) -> Self;
    fn fuse(self) -> Self;
}
impl<T> Universal for T {}

enum Option<T> { None, Some(T) }
use Option::None;
use Option::Some;
impl<T> Option<T> {
    fn unwrap(self) -> T;
    fn expect(self, message: _) -> T;
    fn unwrap_or(self, other: T) -> T;
    fn unwrap_or_default(self) -> T;
    fn unwrap_or_else<F: Fn() -> T>(self, f: F) -> T;
    fn as_ref(&self) -> Option<&T>;
    fn as_mut(&mut self) -> Option<&mut T>;
    fn as_deref(&self) -> Option<&<T as Deref>::Target>;
    fn as_deref_mut(&mut self) -> Option<&mut <T as Deref>::Target>;
    fn as_pin_mut(self) -> Option<T>;
    fn cloned(self) -> Option<T::Owned>;
    fn copied(self) -> Option<T::Owned>;
    fn take(&mut self) -> Self;
    fn replace(&mut self, value: T) -> Self;
    fn insert(&mut self, value: T) -> &mut T;
    fn get_or_insert(&mut self, value: T) -> &mut T;
    fn get_or_insert_with<F: Fn() -> T>(&mut self, f: F) -> &mut T;
    fn map<U, F: Fn(T) -> U>(self, f: F) -> Option<U>;
    fn map_or<U, F: Fn(T) -> U>(self, other: U, f: F) -> U;
    fn map_or_else<U, D: Fn() -> U, F: Fn(T) -> U>(self, other: D, f: F) -> U;
    fn and_then<U, F: Fn(T) -> Option<U>>(self, f: F) -> Option<U>;
    fn filter<F: Fn(&T)>(self, f: F) -> Self;
    fn inspect<F: Fn(&T)>(self, f: F) -> Self;
    fn is_some_and<F: Fn(T)>(self, f: F) -> bool;
    fn is_none_or<F: Fn(T)>(self, f: F) -> bool;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn and<U>(self, other: Option<U>) -> Option<U>;
    fn take_if<F: Fn(&mut T)>(&mut self, f: F) -> Self;
    fn get_or_insert_default(&mut self) -> &mut T;
    fn or_else<F: Fn() -> Self>(self, f: F) -> Self;
    fn ok_or<E>(self, error: E) -> Result<T, E>;
    fn ok_or_else<E, F: Fn() -> E>(self, f: F) -> Result<T, E>;
    fn ok_or_eyre(self, message: _) -> Result<T>;
    fn context(self, context: _) -> Result<T>;
    fn with_context(self, context: _) -> Result<T>;
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)>;
    fn flatten(self) -> T;
    fn transpose(self) -> Result<Option<T::Item>>;
    fn iter(&self) -> Iter<&T>;
    fn iter_mut(&mut self) -> Iter<&mut T>;
}
impl<T> IntoIterator for Option<T> { type Item = T; }

enum Result<T, E> { Ok(T), Err(E) }
use Result::Ok;
use Result::Err;
impl<T, E> Result<T, E> {
    fn unwrap(self) -> T;
    fn expect(self, message: _) -> T;
    fn unwrap_err(self) -> E;
    fn unwrap_or(self, other: T) -> T;
    fn unwrap_or_default(self) -> T;
    fn unwrap_or_else<F: Fn(E) -> T>(self, f: F) -> T;
    fn ok(self) -> Option<T>;
    fn err(self) -> Option<E>;
    fn expect_err(self, message: _) -> E;
    fn as_deref(&self) -> Result<&<T as Deref>::Target, &E>;
    fn copied(self) -> Result<T::Owned, E>;
    fn and<U>(self, other: Result<U, E>) -> Result<U, E>;
    fn or<U>(self, other: Result<T, U>) -> Result<T, U>;
    fn iter(&self) -> Iter<&T>;
    fn as_ref(&self) -> Result<&T, &E>;
    fn as_mut(&mut self) -> Result<&mut T, &mut E>;
    fn cloned(self) -> Result<T::Owned, E>;
    fn map<U, F: Fn(T) -> U>(self, f: F) -> Result<U, E>;
    fn map_or<U, F: Fn(T) -> U>(self, other: U, f: F) -> U;
    fn map_or_else<U, D: Fn(E) -> U, F: Fn(T) -> U>(self, other: D, f: F) -> U;
    fn map_err<U, F: Fn(E) -> U>(self, f: F) -> Result<T, U>;
    fn and_then<U, F: Fn(T) -> Result<U, E>>(self, f: F) -> Result<U, E>;
    fn or_else<U, F: Fn(E) -> Result<T, U>>(self, f: F) -> Result<T, U>;
    fn inspect<F: Fn(&T)>(self, f: F) -> Self;
    fn inspect_err<F: Fn(&E)>(self, f: F) -> Self;
    fn is_ok_and<F: Fn(T)>(self, f: F) -> bool;
    fn is_err_and<F: Fn(E)>(self, f: F) -> bool;
    fn context(self, context: _) -> Result<T>;
    fn with_context(self, context: _) -> Result<T>;
    fn wrap_err(self, context: _) -> Result<T>;
    fn wrap_err_with(self, context: _) -> Result<T>;
    fn change_context(self, context: _) -> Result<T>;
    fn into_diagnostic(self) -> Result<T>;
    fn flatten(self) -> T;
    fn transpose(self) -> Option<Result<T::Item, E>>;
}
impl<T, E> IntoIterator for Result<T, E> { type Item = T; }
trait Fallible { type Failure; }
impl<T, E> Fallible for Result<T, E> { type Failure = E; }

enum ControlFlow<B, C> { Break(B), Continue(C) }
enum Poll<T> { Ready(T), Pending }
enum Either<L, R> { Left(L), Right(R) }
impl<L, R> Future for Either<L, R> { type Output = L::Output; }
impl<L, R> Iterator for Either<L, R> { type Item = L::Item; }
struct Reverse<T>(T);

trait Pair { type First; type Second; }
impl<A, B> Pair for (A, B) { type First = A; type Second = B; }

// What foreign code's `map` gives, which may be an option, a result or an iterator.
struct Mapped<T>(T);
impl<T> Mapped<T> {
    fn unwrap(self) -> T;
    fn expect(self, message: _) -> T;
    fn unwrap_or(self, other: T) -> T;
    fn unwrap_or_default(self) -> T;
    fn unwrap_or_else(self, f: _) -> T;
    fn map_err(self, f: _) -> Self;
    fn context(self, context: _) -> Self;
    fn with_context(self, context: _) -> Self;
    fn ok(self) -> Option<T>;
    fn ok_or(self, error: _) -> Result<T>;
    fn ok_or_else(self, f: _) -> Result<T>;
}
impl<T> Iterator for Mapped<T> { type Item = T; }
impl<T> Future for Mapped<T> { type Output = T; }
impl<T> Deref for Mapped<T> { type Target = T; }

// Pointers.

macro_rules! pointers {
    ($($name:ident)*) => {$(
        struct $name<T>(T);
        impl<T> $name<T> {
            fn new(value: T) -> Self;
            fn from(value: T) -> Self;
            fn pin(value: T) -> Self;
            fn leak(this: Self) -> &mut T;
            fn as_ref(&self) -> &T;
            fn as_mut(&mut self) -> &mut T;
            fn downgrade(this: &Self) -> Weak<T>;
            fn make_mut(this: &mut Self) -> &mut T;
            fn get_mut(this: &mut Self) -> Option<&mut T>;
            fn try_unwrap(this: Self) -> Result<T, Self>;
            fn into_inner(this: Self) -> Option<T>;
            fn unwrap_or_clone(this: Self) -> T;
        }
        impl<T> Deref for $name<T> { type Target = T; }
        impl<T> AsRef<T> for $name<T> {}
    )*};
}
pointers!(Box Arc Rc);

struct Weak<T>(T);
impl<T> Weak<T> { fn upgrade(&self) -> Option<Arc<T>>; }

struct Pin<P>(P);
impl<P> Pin<P> {
    fn new(pointer: P) -> Self;
    fn as_ref(&self) -> Self;
    fn as_mut(&mut self) -> Self;
    fn get_mut(self) -> P;
    fn get_ref(self) -> P;
}
impl<P> Deref for Pin<P> { type Target = P; }

enum Cow<T> { Borrowed(&T), Owned(T) }
impl<T> Cow<T> { fn into_owned(self) -> T; fn as_ref(&self) -> &T; fn to_mut(&mut self) -> &mut T; }
impl<T> Deref for Cow<T> { type Target = T; }

// Any other wrapper that dereferences to its contents.
struct Wrapper<T>(T);
impl<T> Wrapper<T> { fn new(value: T) -> Self; fn into_inner(self) -> T; fn get_ref(&self) -> &T; }
impl<T> Deref for Wrapper<T> { type Target = T; }
use Wrapper as AssertUnwindSafe;
use Wrapper as Data;
use Wrapper as Extension;
use Wrapper as Json;
use Wrapper as ManuallyDrop;
use Wrapper as State;

// Locks and cells.

struct Guard<T>(T);
impl<T> Guard<T> {
    fn unwrap(self) -> Self;
    fn expect(self, message: _) -> Self;
    fn unwrap_or_else(self, f: _) -> Self;
    fn map_err(self, f: _) -> Self;
    fn ok(self) -> Self;
    fn clone(&self) -> T;
    fn map<U, F: Fn(&T) -> &U>(this: Self, f: F) -> Guard<U>;
}
impl<T> Deref for Guard<T> { type Target = T; }
use Guard as MutexGuard;
use Guard as OwnedMutexGuard;
use Guard as OwnedRwLockReadGuard;
use Guard as OwnedRwLockWriteGuard;
use Guard as Ref;
use Guard as RefMut;
use Guard as RwLockReadGuard;
use Guard as RwLockWriteGuard;

struct Mutex<T>(T);
impl<T> Mutex<T> {
    fn new(value: T) -> Self;
    fn const_new(value: T) -> Self;
    fn lock(&self) -> Guard<T>;
    fn try_lock(&self) -> Guard<T>;
    fn lock_owned(&self) -> Guard<T>;
    fn blocking_lock(&self) -> Guard<T>;
    fn read(&self) -> Guard<T>;
    fn try_read(&self) -> Guard<T>;
    fn read_owned(&self) -> Guard<T>;
    fn blocking_read(&self) -> Guard<T>;
    fn write(&self) -> Guard<T>;
    fn try_write(&self) -> Guard<T>;
    fn write_owned(&self) -> Guard<T>;
    fn blocking_write(&self) -> Guard<T>;
    fn get_mut(&mut self) -> Guard<T>;
    fn into_inner(self) -> Guard<T>;
}
use Mutex as RwLock;

struct RefCell<T>(T);
impl<T> RefCell<T> {
    fn new(value: T) -> Self;
    fn borrow(&self) -> Guard<T>;
    fn borrow_mut(&self) -> Guard<T>;
    fn get(&self) -> T;
    fn get_mut(&mut self) -> &mut T;
    fn take(&self) -> T;
    fn replace(&self, value: T) -> T;
    fn set(&self, value: T);
    fn try_borrow(&self) -> Guard<T>;
    fn try_borrow_mut(&self) -> Guard<T>;
    fn into_inner(self) -> T;
}
use RefCell as Cell;

struct ArcSwap<T>(T);
impl<T> ArcSwap<T> {
    fn new(value: Arc<T>) -> Self;
    fn from_pointee(value: T) -> Self;
    fn load(&self) -> Guard<Arc<T>>;
    fn load_full(&self) -> Arc<T>;
}
struct ArcSwapOption<T>(T);
impl<T> ArcSwapOption<T> { fn load(&self) -> Guard<Option<Arc<T>>>; fn load_full(&self) -> Option<Arc<T>>; }

struct LazyLock<T>(T);
impl<T> LazyLock<T> { fn new<F: Fn() -> T>(f: F) -> Self; fn force(this: &Self) -> &T; }
impl<T> Deref for LazyLock<T> { type Target = T; }
use LazyLock as Lazy;
use LazyLock as LazyCell;

struct OnceLock<T>(T);
impl<T> OnceLock<T> {
    fn new() -> Self;
    fn set(&self, value: T) -> Result<(), T>;
    fn get(&self) -> Option<&T>;
    fn get_mut(&mut self) -> Option<&mut T>;
    fn wait(&self) -> &T;
    fn get_or_init<U: Future<Output = T>, F: Fn() -> U>(&self, f: F) -> &T;
    fn get_or_try_init(&self, f: _) -> Result<&T>;
}
use OnceLock as OnceCell;

struct LocalKey<T>(T);
impl<T> LocalKey<T> {
    fn with<R, F: Fn(&T) -> R>(&self, f: F) -> R;
    fn try_with<R, F: Fn(&T) -> R>(&self, f: F) -> Result<R>;
    fn get(&self) -> T::Contents;
    fn take(&self) -> T::Contents;
    fn scope<F>(&self, value: T, future: F) -> F;
    fn with_borrow<R, F: Fn(&T::Contents) -> R>(&self, f: F) -> R;
    fn with_borrow_mut<R, F: Fn(&mut T::Contents) -> R>(&self, f: F) -> R;
}

fn take<T>(place: &mut T) -> T;
fn forget<T>(value: T);
fn replace<T>(place: &mut T, value: T) -> T;
fn identity<T>(value: T) -> T;
fn black_box<T>(value: T) -> T;
fn propagate<T>(future: T) -> T;

// Sequences and sets; slices and arrays are read as `Vec`.

struct Vec<T>(T);
impl<T> Vec<T> {
    fn new() -> Self;
    fn with_capacity(capacity: _) -> Self;
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self;
    fn from(items: Self) -> Self;
    fn push(&mut self, value: T);
    fn push_back(&mut self, value: T);
    fn push_front(&mut self, value: T);
    fn insert(&mut self, index: _, value: T);
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I);
    fn pop(&mut self) -> Option<T>;
    fn pop_back(&mut self) -> Option<T>;
    fn pop_front(&mut self) -> Option<T>;
    fn remove(&mut self, index: _) -> T;
    fn swap_remove(&mut self, index: _) -> T;
    fn get(&self, index: _) -> Option<&T>;
    fn get_mut(&mut self, index: _) -> Option<&mut T>;
    fn first(&self) -> Option<&T>;
    fn get_range(&self, range: _) -> Option<&Self>;
    fn first_mut(&mut self) -> Option<&mut T>;
    fn last(&self) -> Option<&T>;
    fn last_mut(&mut self) -> Option<&mut T>;
    fn front(&self) -> Option<&T>;
    fn front_mut(&mut self) -> Option<&mut T>;
    fn back(&self) -> Option<&T>;
    fn back_mut(&mut self) -> Option<&mut T>;
    fn peek(&self) -> Option<&T>;
    fn choose(&self, random: _) -> Option<&T>;
    fn split_first(&self) -> Option<(&T, &Self)>;
    fn split_last(&self) -> Option<(&T, &Self)>;
    fn split_at(&self, index: _) -> (&Self, &Self);
    fn split_off(&mut self, index: _) -> Self;
    fn as_slice(&self) -> &Self;
    fn as_mut_slice(&mut self) -> &mut Self;
    fn as_ref(&self) -> &Self;
    fn to_vec(&self) -> Self;
    fn into_vec(self) -> Self;
    fn into_boxed_slice(self) -> Box<Self>;
    fn iter(&self) -> Iter<&T>;
    fn iter_mut(&mut self) -> Iter<&mut T>;
    fn par_iter(&self) -> Iter<&T>;
    fn drain(&mut self, range: _) -> Iter<T>;
    fn chunks(&self, size: _) -> Iter<&Self>;
    fn chunks_mut(&mut self, size: _) -> Iter<&mut Self>;
    fn chunks_exact(&self, size: _) -> Iter<&Self>;
    fn windows(&self, size: _) -> Iter<&Self>;
    fn rchunks(&self, size: _) -> Iter<&Self>;
    fn concat(&self) -> T;
    fn append(&mut self, other: &mut Self);
    fn extend_from_slice(&mut self, other: &Self);
    fn into_sorted_vec(self) -> Self;
    fn map<U, F: Fn(T) -> U>(self, f: F) -> Vec<U>;
    fn retain<F: Fn(&T)>(&mut self, f: F);
    fn retain_mut<F: Fn(&mut T)>(&mut self, f: F);
    fn sort_by<F: Fn(&T, &T)>(&mut self, f: F);
    fn sort_by_key<F: Fn(&T)>(&mut self, f: F);
    fn sort_unstable_by<F: Fn(&T, &T)>(&mut self, f: F);
    fn sort_unstable_by_key<F: Fn(&T)>(&mut self, f: F);
}
impl<T> IntoIterator for Vec<T> { type Item = T; }
impl<T> Index<_> for Vec<T> { type Output = T; }
use Vec as ArrayVec;
use Vec as BinaryHeap;
use Vec as LinkedList;
use Vec as VecDeque;
type SmallVec<A> = A;

struct HashSet<T>(T);
impl<T> HashSet<T> {
    fn new() -> Self;
    fn with_capacity(capacity: _) -> Self;
    fn from(items: Vec<T>) -> Self;
    fn insert(&mut self, value: T) -> bool;
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self;
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I);
    fn pop_first(&mut self) -> Option<T>;
    fn pop_last(&mut self) -> Option<T>;
    fn difference(&self, other: _) -> Iter<&T>;
    fn intersection(&self, other: _) -> Iter<&T>;
    fn union(&self, other: _) -> Iter<&T>;
    fn get(&self, value: _) -> Option<&T>;
    fn first(&self) -> Option<&T>;
    fn last(&self) -> Option<&T>;
    fn iter(&self) -> Iter<&T>;
    fn drain(&mut self) -> Iter<T>;
    fn retain<F: Fn(&T)>(&mut self, f: F);
}
impl<T> IntoIterator for HashSet<T> { type Item = T; }
use HashSet as AHashSet;
use HashSet as BTreeSet;
use HashSet as FxHashSet;
use HashSet as IndexSet;

// Maps.

struct HashMap<K, V>(K, V);
impl<K, V> HashMap<K, V> {
    fn new() -> Self;
    fn with_capacity(capacity: _) -> Self;
    fn from(entries: Vec<(K, V)>) -> Self;
    fn insert(&mut self, key: K, value: V) -> Option<V>;
    fn get(&self, key: _) -> Option<&V>;
    fn get_mut(&mut self, key: _) -> Option<&mut V>;
    fn get_key_value(&self, key: _) -> Option<(&K, &V)>;
    fn first_key_value(&self) -> Option<(&K, &V)>;
    fn last_key_value(&self) -> Option<(&K, &V)>;
    fn pop_first(&mut self) -> Option<(K, V)>;
    fn pop_last(&mut self) -> Option<(K, V)>;
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self;
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I);
    fn remove(&mut self, key: _) -> Option<V>;
    fn entry(&mut self, key: K) -> Entry<K, V>;
    fn keys(&self) -> Iter<&K>;
    fn values(&self) -> Iter<&V>;
    fn values_mut(&mut self) -> Iter<&mut V>;
    fn into_keys(self) -> Iter<K>;
    fn into_values(self) -> Iter<V>;
    fn iter(&self) -> Iter<(&K, &V)>;
    fn iter_mut(&mut self) -> Iter<(&K, &mut V)>;
    fn range(&self, range: _) -> Iter<(&K, &V)>;
    fn range_mut(&mut self, range: _) -> Iter<(&K, &mut V)>;
    fn get_index(&self, index: _) -> Option<(&K, &V)>;
    fn remove_entry(&mut self, key: _) -> Option<(K, V)>;
    fn swap_remove(&mut self, key: _) -> Option<V>;
    fn shift_remove(&mut self, key: _) -> Option<V>;
    fn drain(&mut self) -> Iter<(K, V)>;
    fn retain<F: Fn(&K, &mut V)>(&mut self, f: F);
}
impl<K, V> IntoIterator for HashMap<K, V> { type Item = (K, V); }
impl<K, V> Index<_> for HashMap<K, V> { type Output = V; }
use HashMap as AHashMap;
use HashMap as BTreeMap;
use HashMap as FnvHashMap;
use HashMap as FxHashMap;
use HashMap as IndexMap;

struct DashMap<K, V>(K, V);
impl<K, V> DashMap<K, V> {
    fn new() -> Self;
    fn insert(&self, key: K, value: V) -> Option<V>;
    fn get(&self, key: _) -> Option<Slot<K, V>>;
    fn get_mut(&self, key: _) -> Option<Slot<K, V>>;
    fn remove(&self, key: _) -> Option<(K, V)>;
    fn entry(&self, key: K) -> Entry<K, V>;
    fn iter(&self) -> Iter<Slot<K, V>>;
}

enum Entry<K, V> { Occupied(Slot<K, V>), Vacant(Slot<K, V>) }
impl<K, V> Entry<K, V> {
    fn or_insert(self, value: V) -> &mut V;
    fn or_insert_with<F: Fn() -> V>(self, f: F) -> &mut V;
    fn or_default(self) -> &mut V;
    fn or_insert_with_key<F: Fn(&K) -> V>(self, f: F) -> &mut V;
    fn and_modify<F: Fn(&mut V)>(self, f: F) -> Self;
}
struct Slot<K, V>(K, V);
impl<K, V> Slot<K, V> {
    fn key(&self) -> &K;
    fn value(&self) -> &V;
    fn get(&self) -> &V;
    fn get_mut(&mut self) -> &mut V;
    fn into_mut(self) -> &mut V;
    fn insert(self, value: V) -> &mut V;
}
impl<K, V> Deref for Slot<K, V> { type Target = V; }

// Iterators and streams.

trait IntoIterator {
    type Item;
    fn into_iter(self) -> Iter<Self::Item>;
    fn into_par_iter(self) -> Iter<Self::Item>;
}

trait Iterator {
    type Item;
    fn into_iter(self) -> Self;
    fn next(&mut self) -> Option<Self::Item>;
    fn next_back(&mut self) -> Option<Self::Item>;
    fn try_next(&mut self) -> Result<Option<Self::Item::Item>>;
    fn peek(&mut self) -> Option<&Self::Item>;
    fn nth(&mut self, index: _) -> Option<Self::Item>;
    fn last(self) -> Option<Self::Item>;
    fn min(self) -> Option<Self::Item>;
    fn max(self) -> Option<Self::Item>;
    fn min_by_key<F: Fn(&Self::Item)>(self, f: F) -> Option<Self::Item>;
    fn max_by_key<F: Fn(&Self::Item)>(self, f: F) -> Option<Self::Item>;
    fn min_by<F: Fn(&Self::Item, &Self::Item)>(self, f: F) -> Option<Self::Item>;
    fn max_by<F: Fn(&Self::Item, &Self::Item)>(self, f: F) -> Option<Self::Item>;
    fn find<F: Fn(&Self::Item)>(&mut self, f: F) -> Option<Self::Item>;
    fn find_map<U, F: Fn(Self::Item) -> Option<U>>(&mut self, f: F) -> Option<U>;
    fn position<F: Fn(Self::Item)>(&mut self, f: F) -> Option<usize>;
    fn any<F: Fn(Self::Item)>(&mut self, f: F) -> bool;
    fn all<F: Fn(Self::Item)>(&mut self, f: F) -> bool;
    fn map<U, F: Fn(Self::Item) -> U>(self, f: F) -> Iter<U>;
    fn map_while<U, F: Fn(Self::Item) -> Option<U>>(self, f: F) -> Iter<U>;
    fn map_ok<U, F: Fn(Self::Item::Item) -> U>(self, f: F) -> Iter<Result<U>>;
    fn map_err(self, f: _) -> Iter<Self::Item>;
    fn then<U, F: Fn(Self::Item) -> U>(self, f: F) -> Iter<U::Output>;
    fn and_then<U, F: Fn(Self::Item::Item) -> U>(self, f: F) -> Iter<U::Output>;
    fn filter<F: Fn(&Self::Item)>(self, f: F) -> Iter<Self::Item>;
    fn filter_map<U, F: Fn(Self::Item) -> U>(self, f: F) -> Iter<U::Output::Item>;
    fn flat_map<U, F: Fn(Self::Item) -> U>(self, f: F) -> Iter<U::Item>;
    fn flatten(self) -> Iter<Self::Item::Item>;
    fn scan<S, U, F: Fn(&mut S, Self::Item) -> Option<U>>(self, state: S, f: F) -> Iter<U>;
    fn inspect<F: Fn(&Self::Item)>(self, f: F) -> Iter<Self::Item>;
    fn take_while<F: Fn(&Self::Item)>(self, f: F) -> Iter<Self::Item>;
    fn skip_while<F: Fn(&Self::Item)>(self, f: F) -> Iter<Self::Item>;
    fn sorted_by<F: Fn(&Self::Item, &Self::Item)>(self, f: F) -> Iter<Self::Item>;
    fn sorted_unstable(self) -> Iter<Self::Item>;
    fn dedup(self) -> Iter<Self::Item>;
    fn unique_by<F: Fn(&Self::Item)>(self, f: F) -> Iter<Self::Item>;
    fn sorted_by_key<F: Fn(&Self::Item)>(self, f: F) -> Iter<Self::Item>;
    fn cloned(self) -> Iter<Self::Item::Owned>;
    fn copied(self) -> Iter<Self::Item::Owned>;
    fn enumerate(self) -> Iter<(usize, Self::Item)>;
    fn zip<I>(self, other: I) -> Iter<(Self::Item, I::Item)>;
    fn chain<I>(self, other: I) -> Iter<Self::Item>;
    fn take(self, count: _) -> Iter<Self::Item>;
    fn skip(self, count: _) -> Iter<Self::Item>;
    fn step_by(self, step: _) -> Iter<Self::Item>;
    fn rev(self) -> Iter<Self::Item>;
    fn cycle(self) -> Iter<Self::Item>;
    fn peekable(self) -> Iter<Self::Item>;
    fn sorted(self) -> Iter<Self::Item>;
    fn unique(self) -> Iter<Self::Item>;
    fn by_ref(&mut self) -> Iter<Self::Item>;
    fn chunks(self, size: _) -> Iter<Vec<Self::Item>>;
    fn buffered(self, count: _) -> Iter<Self::Item::Output>;
    fn buffer_unordered(self, count: _) -> Iter<Self::Item::Output>;
    fn try_buffered(self, count: _) -> Iter<Self::Item::Item::Output>;
    fn try_buffer_unordered(self, count: _) -> Iter<Self::Item::Item::Output>;
    fn for_each<F: Fn(Self::Item)>(self, f: F);
    fn for_each_concurrent<F: Fn(Self::Item)>(self, limit: _, f: F);
    fn try_for_each<U, F: Fn(Self::Item::Success) -> U>(self, f: F) -> U;
    fn try_for_each_concurrent<U, F: Fn(Self::Item::Success) -> U>(self, limit: _, f: F) -> U;
    fn fold<A, F: Fn(A, Self::Item)>(self, start: A, f: F) -> A;
    fn try_fold<A, F: Fn(A, Self::Item::Success)>(self, start: A, f: F) -> Result<A>;
    fn reduce<F: Fn(Self::Item, Self::Item)>(self, f: F) -> Option<Self::Item>;
    fn partition<F: Fn(&Self::Item)>(self, f: F) -> (Vec<Self::Item>, Vec<Self::Item>);
    fn collect<C: FromIterator<Self::Item>>(self) -> C;
    fn try_collect<C: FromIterator<Self::Item::Item>>(self) -> Result<C>;
    fn collect_vec(self) -> Vec<Self::Item>;
    fn unzip(self) -> (Vec<Self::Item::First>, Vec<Self::Item::Second>);
    fn ready_chunks(self, size: _) -> Iter<Vec<Self::Item>>;
    fn take_until(self, future: _) -> Iter<Self::Item>;
    fn inspect_err(self, f: _) -> Iter<Self::Item>;
    fn try_flatten(self) -> Iter<Self::Item::Item::Item>;
    fn try_filter<F: Fn(&Self::Item::Item)>(self, f: F) -> Iter<Self::Item>;
    fn try_filter_map<U, F: Fn(Self::Item::Item) -> U>(self, f: F) -> Iter<Result<U::Output::Item::Item>>;
    fn select_next_some(&mut self) -> Async<Self::Item>;
}
use Iterator as DoubleEndedIterator;
use Iterator as ExactSizeIterator;
use Iterator as Stream;
use Iterator as StreamExt;
use Iterator as TryStreamExt;

struct Iter<T>(T);
impl<T> Iterator for Iter<T> { type Item = T; }
use Iter as IntoIter;
type Peekable<I> = Iter<I::Item>;
type Keys<K, V> = Iter<&K>;
type Values<K, V> = Iter<&V>;
use Iter as IterMut;
type BoxStream<T> = Iter<T>;
type LocalBoxStream<T> = Iter<T>;

fn iter<I>(items: I) -> Iter<I::Item>;
fn once<T>(value: T) -> Iter<T::Output>;
fn repeat<T>(value: T) -> Iter<T>;
fn repeat_n<T>(value: T, count: _) -> Iter<T>;
fn repeat_with<T, F: Fn() -> T>(f: F) -> Iter<T>;
fn from_fn<T, F: Fn() -> Option<T>>(f: F) -> Iter<T>;
fn successors<T, F: Fn(&T)>(first: Option<T>, f: F) -> Iter<T>;
fn zip<A, B>(left: A, right: B) -> Iter<(A::Item, B::Item)>;
fn unfold<S, U, F: Fn(S) -> U>(state: S, f: F) -> Iter<U::Output::Item::First>;
fn try_unfold<S, U, F: Fn(S) -> U>(state: S, f: F) -> Iter<Result<U::Output::Item::Item::First>>;

struct FuturesUnordered<F>(F);
impl<F> FuturesUnordered<F> { fn new() -> Self; fn push(&mut self, future: F); fn push_back(&mut self, future: F); }
impl<F> Iterator for FuturesUnordered<F> { type Item = F::Output; }
use FuturesUnordered as FuturesOrdered;

// Futures and tasks.

trait Future {
    type Output;
    fn map<U, F: Fn(Self::Output) -> U>(self, f: F) -> Async<U>;
    fn then<U, F: Fn(Self::Output) -> U>(self, f: F) -> Async<U::Output>;
    fn inspect<F: Fn(&Self::Output)>(self, f: F) -> Self;
    fn map_ok<U, F: Fn(Self::Output::Item) -> U>(self, f: F) -> Async<Result<U>>;
    fn and_then<U, F: Fn(Self::Output::Item) -> U>(self, f: F) -> Async<U::Output>;
    fn map_err(self, f: _) -> Self;
    fn inspect_err(self, f: _) -> Self;
    fn or_else<F: Fn(Self::Output::Failure)>(self, f: F) -> Self;
    fn err_into(self) -> Self;
    fn shared(self) -> Self;
    fn into_future(self) -> Self;
    fn catch_unwind(self) -> Async<Result<Self::Output>>;
    fn now_or_never(self) -> Option<Self::Output>;
}
use Future as FutureExt;
use Future as IntoFuture;
use Future as TryFutureExt;

struct Async<T>(T);
impl<T> Future for Async<T> { type Output = T; }
type BoxFuture<T> = Async<T>;
type LocalBoxFuture<T> = Async<T>;
type Ready<T> = Async<T>;

fn ready<T>(value: T) -> Async<T>;
fn ok<T, E>(value: T) -> Async<Result<T, E>>;
fn err<T, E>(error: E) -> Async<Result<T, E>>;
fn select<A, B>(a: A, b: B) -> Async<Either<(A::Output, B), (B::Output, A)>>;
fn join3<A, B, C>(a: A, b: B, c: C) -> Async<(A::Output, B::Output, C::Output)>;
fn try_join3<A, B, C>(a: A, b: B, c: C) -> Async<Result<(A::Output::Item, B::Output::Item, C::Output::Item)>>;
fn lazy<T, F: Fn(_) -> T>(f: F) -> Async<T>;
fn join<A, B>(a: A, b: B) -> Async<(A::Output, B::Output)>;
fn try_join<A, B>(a: A, b: B) -> Async<Result<(A::Output::Item, B::Output::Item)>>;
fn join_all<I>(futures: I) -> Async<Vec<I::Item::Output>>;
fn try_join_all<I>(futures: I) -> Async<Result<Vec<I::Item::Output::Item>>>;
fn timeout<F>(limit: _, future: F) -> Async<Result<F::Output>>;
fn timeout_at<F>(limit: _, future: F) -> Async<Result<F::Output>>;
fn block_on<F>(future: F) -> F::Output;
fn block_in_place<T, F: Fn() -> T>(f: F) -> T;

struct JoinHandle<T>(T);
impl<T> JoinHandle<T> { fn join(self) -> Result<T>; }
impl<T> Future for JoinHandle<T> { type Output = Result<T>; }
fn spawn<F>(task: F) -> JoinHandle<F::Output>;
fn spawn_local<F>(task: F) -> JoinHandle<F::Output>;
fn spawn_blocking<F>(task: F) -> JoinHandle<F::Output>;

struct JoinSet<T>(T);
impl<T> JoinSet<T> {
    fn new() -> Self;
    fn spawn<F: Future<Output = T>>(&mut self, task: F);
    fn join_next(&mut self) -> Option<Result<T>>;
    fn join_all(self) -> Vec<T>;
}

struct Runtime;
impl Runtime {
    fn new() -> Result<Self>;
    fn current() -> Self;
    fn handle(&self) -> &Self;
    fn block_on<F>(&self, future: F) -> F::Output;
    fn spawn<F>(&self, task: F) -> JoinHandle<F::Output>;
    fn spawn_blocking<F>(&self, task: F) -> JoinHandle<F::Output>;
}
use Runtime as Handle;

// Channels.

struct Sender<T>(T);
impl<T> Sender<T> {
    fn send(&self, value: T) -> Result<()>;
    fn try_send(&self, value: T) -> Result<()>;
    fn blocking_send(&self, value: T) -> Result<()>;
    fn unbounded_send(&self, value: T) -> Result<()>;
    fn subscribe(&self) -> Receiver<T>;
    fn borrow(&self) -> Guard<T>;
}
use Sender as SyncSender;
use Sender as UnboundedSender;

struct Receiver<T>(T);
impl<T> Receiver<T> {
    fn new(inner: Self) -> Self;
    fn recv(&self) -> Option<T>;
    fn try_recv(&self) -> Option<T>;
    fn recv_timeout(&self, limit: _) -> Option<T>;
    fn try_iter(&self) -> Iter<T>;
    fn blocking_recv(&self) -> Option<T>;
    fn borrow(&self) -> Guard<T>;
    fn borrow_and_update(&self) -> Guard<T>;
    fn iter(&self) -> Iter<T>;
}
impl<T> Future for Receiver<T> { type Output = Result<T>; }
impl<T> Iterator for Receiver<T> { type Item = T; }
use Receiver as UnboundedReceiver;
use Receiver as ReceiverStream;
use Receiver as UnboundedReceiverStream;

fn channel<T>(capacity: _) -> (Sender<T>, Receiver<T>);
fn unbounded_channel<T>() -> (Sender<T>, Receiver<T>);
use channel as bounded;
use channel as sync_channel;
use unbounded_channel as unbounded;

// A function that differs from its namesakes is written with its module.
fn watch_channel<T>(first: T) -> (Sender<T>, Receiver<T>);
fn array_from_fn<T, F: Fn(usize) -> T>(f: F) -> Vec<T>;
