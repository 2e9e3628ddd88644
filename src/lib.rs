//! A data-oriented compiler and VM for the Hakorune (Nyash) language.
//!
//! ```
//! let program = hakoc::Compiler::new().compile_str("hello.hako", r#"print("hello")"#)?;
//! let mut output = Vec::new();
//! hakoc::Vm::new(&program).output(&mut output).run()?;
//! assert_eq!(output, b"hello\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Compiler`] reads [`Sources`] and gives a [`Program`] or [`Diagnostics`]. A [`Vm`] runs a program, with only
//! the files, environment and host functions that it is granted. An [`Observer`] sees the stages in [`ir`].

#![deny(missing_docs)]
#![cfg_attr(not(feature = "native"), allow(dead_code, unused_imports, reason = "what is there for the native tier"))]

mod base;
mod driver;
mod embed;
mod formats;
mod joinir;
mod link;
mod mir;
mod modules;
#[cfg(feature = "native")]
mod native;
#[cfg(feature = "native")]
mod optimize;
mod profile;
mod resolve;
mod runtime;
mod syntax;
mod vm;

pub use base::{Code, Diagnostic, Diagnostics, Label, Location, Source, Span, limits};
pub use driver::{Bundle, Compiler, Declared, Input, Observer, Options, Route, Stage, StageTiming, Stages, Timings};
pub use driver::{Definition, FileScope, Mention, Reader, Syntax};
pub use embed::{
    Access, Arguments, BoxType, Compilation, FromValue, Handle, HostApi, HostBox, HostError, HostFunction, HostMethod,
    Interrupter, IntoValue, Jit, Limits, Record, RuntimeError, Scope, Serde, StackFrame, Test, Value, ValueError, Vm,
};
pub use link::{BuiltinForm, HostNames, LibraryEntry, Program};
pub use modules::{FileSystem, MemorySources, Sources};
pub use profile::{BaselineError, Comparison, Cost, Costs, CpuProfile, HeapProfile};
pub use runtime::RuntimeErrorKind;

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingGuide;

/// The data of each stage, to read. An [`Observer`] gets all but MIR, which is in [`Program::functions`].
pub mod ir {
    pub use crate::base::{BinaryOp, CompareOp, Constant, ConstantKind, Interner, List, Pos, Symbol, UnaryOp};
    pub use crate::joinir::{
        Block, BlockId, Graph, Inst, LambdaOffset, LocalId, Note, Op, Operand, OperandKind, Operands, Probe, Skip,
        SlotId, Terminator, ValueId, loops, normalized, structured,
    };
    pub use crate::link::Function;
    pub use crate::resolve::{Binding, BindingFlags, BindingId, Bindings};
    pub use crate::syntax::{
        BoxKind, Declaration, DeclarationKind, FunctionKind, Lexeme, Metadata, MetadataKind, TokenKind, ast,
    };
}
