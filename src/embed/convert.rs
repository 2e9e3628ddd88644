//! Rust types as arguments and results.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::HostError;
use super::handles::Handle;
use super::scope::Scope;
use super::value::{Value, ValueError, integer};
use crate::runtime::{Outcome, Val};

/// A type that a host function can take, and that a call can give.
pub trait FromValue: Sized {
    /// Whether a call may leave out such an argument at its end.
    #[doc(hidden)]
    const IS_OPTIONAL: bool = false;

    /// Converts a value, or says what is wrong with it.
    fn from_value(value: Value) -> Result<Self, ValueError>;

    /// The common case of a plain type, without a [`Value`] in between.
    #[doc(hidden)]
    #[inline]
    fn from_lent(_: Lent) -> Option<Self> {
        None
    }
}

/// A type that a host function can give, and that a call can take.
pub trait IntoValue {
    /// Converts itself for the program of `scope`.
    fn into_value(self, scope: &Scope) -> Result<Value, HostError>;

    /// The whole way into the program, for which plain types need no [`Value`].
    #[doc(hidden)]
    #[inline]
    fn into_given(self, scope: &Scope) -> Given
    where
        Self: Sized,
    {
        Given(self.into_value(scope).map_err(|error| scope.failure_of(error)).and_then(|value| value.import(scope)))
    }
}

// These carry a program's values through public traits. Nothing outside can name them or look into them.
pub struct Lent<'a>(pub(super) &'a Val);
pub struct Given(pub(super) Outcome<Val>);

/// The copy of a string of at most this many bytes is too small to count towards the limits.
const SHORT_STRING: usize = 256;

/// Makes a serde type an argument or a result, by [`Value::from_serde`] and [`Value::to_serde`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Serde<T>(pub T);

impl<T: DeserializeOwned> FromValue for Serde<T> {
    fn from_value(value: Value) -> Result<Self, ValueError> {
        value.to_serde().map(Self)
    }
}

impl<T: Serialize> IntoValue for Serde<T> {
    fn into_value(self, _: &Scope) -> Result<Value, HostError> {
        Ok(Value::from_serde(&self.0)?)
    }
}

macro_rules! from_value {
    ($($type:ty, $expected:literal, $quickly:expr, $($pattern:pat => $result:expr),*;)*) => {$(
        impl FromValue for $type {
            fn from_value(value: Value) -> Result<Self, ValueError> {
                match value {
                    $($pattern => Ok($result),)*
                    other => Err(ValueError::expected($expected, other)),
                }
            }

            #[inline]
            fn from_lent(Lent(value): Lent) -> Option<Self> {
                $quickly(value)
            }
        }
    )*};
}

from_value! {
    bool, "a boolean", Val::as_bool, Value::Bool(value) => value;
    f64, "a number", Val::as_float, Value::Float(value) => value, Value::Int(value) => value as f64;
    String, "a string", short_string, Value::String(text) => text;
    Handle, "a box or a function", |_| None, Value::Handle(handle) => handle;
}

#[inline]
fn short_string(value: &Val) -> Option<String> {
    value.as_str().filter(|text| text.len() <= SHORT_STRING).map(str::to_owned)
}

macro_rules! into_value {
    ($($type:ty: |$value:pat_param, $scope:pat_param| $quickly:expr;)*) => {$(
        impl IntoValue for $type {
            fn into_value(self, _: &Scope) -> Result<Value, HostError> {
                Ok(self.into())
            }

            #[inline]
            fn into_given(self, $scope: &Scope) -> Given {
                let $value = self;
                Given($quickly)
            }
        }
    )*};
}

into_value! {
    (): |(), _| Ok(Val::NULL);
    bool: |value, _| Ok(value.into());
    f64: |value, _| Ok(value.into());
    String: |text, scope| scope.cx.heap.string(&text).map_err(Into::into);
    &str: |text, scope| scope.cx.heap.string(text).map_err(Into::into);
    Handle: |handle, scope| scope.bridge.handles.get(&handle);
    &Handle: |handle, scope| scope.bridge.handles.get(handle);
    Value: |value, scope| value.import(scope);
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl FromValue for $type {
            fn from_value(value: Value) -> Result<Self, ValueError> {
                match value {
                    Value::Int(value) => value.try_into().map_err(|_| ValueError::out_of_range(value, stringify!($type))),
                    other => Err(ValueError::expected("an integer", other)),
                }
            }

            #[inline]
            fn from_lent(Lent(value): Lent) -> Option<Self> {
                value.as_int()?.try_into().ok()
            }
        }

        impl IntoValue for $type {
            fn into_value(self, _: &Scope) -> Result<Value, HostError> {
                Ok(Value::Int(integer(self)?))
            }

            #[inline]
            fn into_given(self, scope: &Scope) -> Given {
                Given(integer(self).map(Val::from).map_err(|error| scope.failure_of(error.into())))
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl FromValue for Value {
    #[inline]
    fn from_value(value: Value) -> Result<Self, ValueError> {
        Ok(value)
    }
}

/// Takes any value, and ignores it.
impl FromValue for () {
    fn from_value(_: Value) -> Result<Self, ValueError> {
        Ok(())
    }

    #[inline]
    fn from_lent(_: Lent) -> Option<Self> {
        Some(())
    }
}

/// Takes `null`, `Option::None` and a missing last argument for `None`.
impl<T: FromValue> FromValue for Option<T> {
    const IS_OPTIONAL: bool = true;

    fn from_value(value: Value) -> Result<Self, ValueError> {
        value.into_option().map(T::from_value).transpose()
    }
}

/// Gives `null` for `None`.
impl<T: IntoValue> IntoValue for Option<T> {
    fn into_value(self, scope: &Scope) -> Result<Value, HostError> {
        self.map_or(Ok(Value::Null), |value| value.into_value(scope))
    }
}

/// An `Err` becomes a runtime error.
impl<T: IntoValue, E: Into<HostError>> IntoValue for Result<T, E> {
    #[inline]
    fn into_value(self, scope: &Scope) -> Result<Value, HostError> {
        self.map_err(Into::into)?.into_value(scope)
    }

    #[inline]
    fn into_given(self, scope: &Scope) -> Given {
        match self {
            Ok(value) => value.into_given(scope),
            Err(error) => Given(Err(scope.failure_of(error.into()))),
        }
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: Value) -> Result<Self, ValueError> {
        let Value::Array(elements) = value else { return Err(ValueError::expected("an array", value)) };
        let convert = |(index, element)| T::from_value(element).map_err(|error| error.inside(index));
        elements.into_iter().enumerate().map(convert).collect()
    }
}

impl<T: IntoValue> IntoValue for Vec<T> {
    fn into_value(self, scope: &Scope) -> Result<Value, HostError> {
        self.into_iter().map(|element| element.into_value(scope)).collect::<Result<_, _>>().map(Value::Array)
    }
}

fn entries_from<T: FromValue, Map: FromIterator<(String, T)>>(value: Value) -> Result<Map, ValueError> {
    let Value::Map(entries) = value else { return Err(ValueError::expected("a map", value)) };
    let convert = |(key, value): (String, Value)| match T::from_value(value) {
        Ok(value) => Ok((key, value)),
        Err(error) => Err(error.inside(key)),
    };
    entries.into_iter().map(convert).collect()
}

fn entries_into(
    entries: impl IntoIterator<Item = (String, impl IntoValue)>,
    scope: &Scope,
) -> Result<Value, HostError> {
    let entries = entries.into_iter().map(|(key, value)| Ok((key, value.into_value(scope)?)));
    entries.collect::<Result<_, _>>().map(Value::Map)
}

impl<T: FromValue> FromValue for BTreeMap<String, T> {
    fn from_value(value: Value) -> Result<Self, ValueError> {
        entries_from(value)
    }
}

impl<T: FromValue, S: BuildHasher + Default> FromValue for HashMap<String, T, S> {
    fn from_value(value: Value) -> Result<Self, ValueError> {
        entries_from(value)
    }
}

impl<T: IntoValue> IntoValue for BTreeMap<String, T> {
    fn into_value(self, scope: &Scope) -> Result<Value, HostError> {
        entries_into(self, scope)
    }
}

impl<T: IntoValue, S> IntoValue for HashMap<String, T, S> {
    fn into_value(self, scope: &Scope) -> Result<Value, HostError> {
        entries_into(self, scope)
    }
}

/// The arguments of a call: a tuple of up to six [`IntoValue`]s, such as `()` or `(1,)`, or a `&[Value]`.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Arguments: Pass {}

pub(super) trait Pass {
    /// Gives `call` the receiver, and then the arguments.
    fn with_values(self, scope: &Scope, receiver: Val, call: impl FnOnce(&mut [Val]) -> Outcome<Val>) -> Outcome<Val>;
}

impl Arguments for &[Value] {}

impl Pass for &[Value] {
    fn with_values(self, scope: &Scope, receiver: Val, call: impl FnOnce(&mut [Val]) -> Outcome<Val>) -> Outcome<Val> {
        let mut values = Vec::with_capacity(1 + self.len());
        values.push(receiver);
        for arg in self {
            values.push(arg.import(scope)?);
        }
        call(&mut values)
    }
}

/// Uses a macro for each number of parameters, with their types and names.
macro_rules! for_each_arity {
    ($define:ident) => {
        $define!();
        $define!(A a);
        $define!(A a, B b);
        $define!(A a, B b, C c);
        $define!(A a, B b, C c, D d);
        $define!(A a, B b, C c, D d, E e);
        $define!(A a, B b, C c, D d, E e, F f);
    };
}
pub(super) use for_each_arity;

macro_rules! tuple {
    ($($type:ident $name:ident),*) => {
        impl<$($type: IntoValue),*> Arguments for ($($type,)*) {}

        impl<$($type: IntoValue),*> Pass for ($($type,)*) {
            #[inline]
            fn with_values(self, _scope: &Scope, receiver: Val, call: impl FnOnce(&mut [Val]) -> Outcome<Val>) -> Outcome<Val> {
                let ($($name,)*) = self;
                call(&mut [receiver, $(_scope.give($name)?),*])
            }
        }
    };
}

for_each_arity!(tuple);
