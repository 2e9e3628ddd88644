//! Makes typed closures into functions of a program's values.

use std::cell::RefCell;
use std::marker::PhantomData;

use super::convert::{FromValue, IntoValue, Lent, for_each_arity};
use super::crossing::Export;
use super::host_box::{HostBox, borrow, borrow_mut};
use super::scope::Scope;
use crate::base::wrong_arity;
use crate::runtime::{Failure, Outcome, Val, fail};

/// The arguments of a method start with its receiver.
pub(super) type Function<'h> = Box<dyn Fn(&Scope, &[Val]) -> Outcome<Val> + 'h>;

/// A closure of up to six [`FromValue`] parameters that gives an [`IntoValue`]. The parameters need their types
/// written out. It may be `FnMut`, unless it takes a [`&Scope`](Scope) first and so can be re-entered.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait HostFunction<'h, Shape>: Erase<'h, (), Shape> {}

impl<'h, Shape, Closure: Erase<'h, (), Shape>> HostFunction<'h, Shape> for Closure {}

/// A [`HostFunction`] with `&T` or `&mut T` before its parameters, and after the scope if it takes one.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait HostMethod<'h, T, Shape>: Erase<'h, Receiver<T>, Shape> {}

impl<'h, T, Shape, Closure: Erase<'h, Receiver<T>, Shape>> HostMethod<'h, T, Shape> for Closure {}

pub struct Receiver<T>(PhantomData<T>);

// These only keep the implementations for closures apart.
pub struct Plain;
pub struct Scoped;
pub struct Shared;
pub struct Exclusive;

pub(super) trait Erase<'h, Me, Shape> {
    /// `name` is for errors.
    fn erase(self, name: String) -> Function<'h>;
}

/// Takes the arguments of a call one by one. Their copies count towards the limits until it is dropped.
struct Parameters<'a> {
    function: &'a str,
    args: &'a [Val],
    taken: usize,
    export: Export<'a>,
}

impl<'a> Parameters<'a> {
    #[inline]
    fn new(scope: &'a Scope, function: &'a str, args: &'a [Val], are_optional: &[bool]) -> Outcome<Self> {
        if args.len() != are_optional.len() {
            check_omission(function, args.len(), are_optional)?;
        }
        Ok(Self { function, args, taken: 0, export: Export::with_handles(scope) })
    }

    #[inline]
    fn take<T: FromValue>(&mut self) -> Outcome<T> {
        let Some(arg) = self.args.get(self.taken) else { return self.convert(&Val::NULL) };
        self.taken += 1;
        T::from_lent(Lent(arg)).map_or_else(|| self.convert(arg), Ok)
    }

    #[inline(never)]
    fn convert<T: FromValue>(&mut self, arg: &Val) -> Outcome<T> {
        let value = self.export.value(arg)?;
        match T::from_value(value) {
            Ok(value) => Ok(value),
            Err(error) => fail!("argument {} of `{}`: {error}", self.taken, self.function),
        }
    }
}

/// Checks a call with another number of arguments. It may leave out those at the end that are optional.
#[cold]
fn check_omission(function: &str, given: usize, are_optional: &[bool]) -> Outcome<()> {
    let most = are_optional.len();
    let least = are_optional.iter().rposition(|is_optional| !is_optional).map_or(0, |last| last + 1);
    if (least..=most).contains(&given) {
        return Ok(());
    }
    let wanted = if least == most { most.to_string() } else { format!("{least} to {most}") };
    Err(Failure::script(wrong_arity(function, wanted, given)))
}

/// Binds each name to its argument.
macro_rules! parameters {
    ($scope:ident, $function:ident, $args:expr; $($type:ident $name:ident),*) => {
        let mut _parameters = Parameters::new($scope, &$function, $args, &[$($type::IS_OPTIONAL),*])?;
        $(let $name = _parameters.take()?;)*
    };
}

macro_rules! methods {
    ($marker:ident, $receiver:ty, $borrow:ident, [$($mutability:tt)?]; $($type:ident $name:ident),*) => {
        impl<'h, Closure, T: HostBox, R: IntoValue, $($type: FromValue),*>
            Erase<'h, Receiver<T>, (Plain, $marker, R, $($type),*)> for Closure
        where
            Closure: FnMut($receiver, $($type),*) -> R + 'h,
        {
            fn erase(self, name: String) -> Function<'h> {
                let closure = RefCell::new(self);
                Box::new(move |scope, args| {
                    parameters!(scope, name, &args[1..]; $($type $name),*);
                    let result = closure.borrow_mut()(&$($mutability)? *$borrow(scope, &args[0])?, $($name),*);
                    scope.give(result)
                })
            }
        }

        impl<'h, Closure, T: HostBox, R: IntoValue, $($type: FromValue),*>
            Erase<'h, Receiver<T>, (Scoped, $marker, R, $($type),*)> for Closure
        where
            Closure: Fn(&Scope, $receiver, $($type),*) -> R + 'h,
        {
            fn erase(self, name: String) -> Function<'h> {
                Box::new(move |scope, args| {
                    parameters!(scope, name, &args[1..]; $($type $name),*);
                    let result = self(scope, &$($mutability)? *$borrow(scope, &args[0])?, $($name),*);
                    scope.give(result)
                })
            }
        }
    };
}

macro_rules! closures {
    ($($type:ident $name:ident),*) => {
        impl<'h, Closure, R: IntoValue, $($type: FromValue),*> Erase<'h, (), (Plain, R, $($type),*)> for Closure
        where
            Closure: FnMut($($type),*) -> R + 'h,
        {
            fn erase(self, name: String) -> Function<'h> {
                let closure = RefCell::new(self);
                Box::new(move |scope, args| {
                    parameters!(scope, name, args; $($type $name),*);
                    let result = closure.borrow_mut()($($name),*);
                    scope.give(result)
                })
            }
        }

        impl<'h, Closure, R: IntoValue, $($type: FromValue),*> Erase<'h, (), (Scoped, R, $($type),*)> for Closure
        where
            Closure: Fn(&Scope, $($type),*) -> R + 'h,
        {
            fn erase(self, name: String) -> Function<'h> {
                Box::new(move |scope, args| {
                    parameters!(scope, name, args; $($type $name),*);
                    scope.give(self(scope, $($name),*))
                })
            }
        }

        methods!(Shared, &T, borrow, []; $($type $name),*);
        methods!(Exclusive, &mut T, borrow_mut, [mut]; $($type $name),*);
    };
}

for_each_arity!(closures);
