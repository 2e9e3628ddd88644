//! The instructions of a file, for both writing and reading. `write::text` spells those that hakoc writes.

use serde::{Deserialize, Serialize};

use super::schema::{BlockNumber, Name, Register};
use crate::base::BinaryOp;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", expecting = "an object with an `op`")]
pub(super) enum Instruction<'a> {
    Const {
        dst: Register,
        value: Const<'a>,
        hakoc: Option<ConstHint>,
    },
    Copy {
        dst: Register,
        src: Register,
        hakoc: Option<CopyHint>,
    },
    Binop {
        dst: Register,
        operation: Name<'a>,
        lhs: Register,
        rhs: Register,
        hakoc: Option<SubtractionHint>,
    },
    Compare {
        dst: Register,
        #[serde(alias = "cmp")]
        operation: Name<'a>,
        lhs: Register,
        rhs: Register,
    },
    Select {
        dst: Register,
        cond: Register,
        then_val: Register,
        else_val: Register,
    },
    Typeop {
        dst: Register,
        #[serde(alias = "op_kind")]
        operation: TypeOperation,
        #[serde(alias = "value")]
        src: Register,
        #[serde(alias = "ty")]
        target_type: Name<'a>,
    },
    Newbox {
        dst: Register,
        #[serde(rename = "type")]
        name: Name<'a>,
        #[serde(default)]
        args: Vec<Register>,
        hakoc: Option<NewboxHint>,
    },
    /// The call is either in `mir_call` or beside it.
    #[serde(alias = "call")]
    MirCall {
        dst: Option<Register>,
        mir_call: Option<Call<'a>>,
        callee: Option<Box<Callee<'a>>>,
        func: Option<Register>,
        #[serde(default)]
        args: Vec<Register>,
        hakoc: Option<CallHint>,
    },
    WeakNew {
        dst: Register,
        box_val: Register,
    },
    Keepalive {
        #[serde(default)]
        values: Vec<Register>,
        hakoc: Option<LifetimeHint>,
    },
    Phi {
        dst: Register,
        incoming: Vec<(Register, BlockNumber)>,
    },
    Jump {
        target: BlockNumber,
        hakoc: Option<Protection>,
    },
    Branch {
        cond: Register,
        then: BlockNumber,
        #[serde(rename = "else")]
        otherwise: BlockNumber,
    },
    Ret {
        value: Option<Register>,
    },

    // Extensions, for what the dialect has no op for.
    NoMatch {
        src: Register,
    },
    ClosureNew {
        dst: Register,
        function: Name<'a>,
        captures: Vec<Register>,
    },
    RecordNew {
        dst: Register,
        #[serde(rename = "type")]
        name: Name<'a>,
        fields: Vec<(Name<'a>, Register)>,
    },
    RecordWith {
        dst: Register,
        src: Register,
        fields: Vec<(Name<'a>, Register)>,
    },
    Payload {
        dst: Register,
        src: Register,
        index: u32,
    },

    // Ops that hakoc reads but does not write.
    Unop {
        dst: Register,
        operation: UnaryOperation,
        src: Register,
    },
    FieldGet {
        dst: Register,
        #[serde(rename = "box")]
        object: Register,
        field: Name<'a>,
    },
    FieldSet {
        #[serde(rename = "box")]
        object: Register,
        field: Name<'a>,
        value: Register,
    },
    Boxcall {
        dst: Option<Register>,
        #[serde(rename = "box")]
        receiver: Register,
        box_name: Option<Name<'a>>,
        method: Name<'a>,
        #[serde(default)]
        args: Vec<Register>,
    },
    Externcall {
        dst: Option<Register>,
        func: Name<'a>,
        #[serde(default)]
        args: Vec<Register>,
    },
    ArrayGet {
        dst: Register,
        array: Register,
        index: Register,
    },
    ArraySet {
        array: Register,
        index: Register,
        value: Register,
    },
    StaticDataLoad {
        dst: Register,
        source_name: Name<'a>,
        index: Register,
    },
    VariantMake {
        dst: Register,
        #[serde(flatten)]
        variant: Variant<'a>,
        payload: Option<Register>,
    },
    VariantTag {
        dst: Register,
        value: Register,
    },
    VariantProject {
        dst: Register,
        #[serde(flatten)]
        variant: Variant<'a>,
        value: Register,
    },
    WeakLoad {
        dst: Register,
        weak_ref: Register,
    },
    ReleaseStrong {
        #[serde(default)]
        values: Vec<Register>,
    },
    RefNew {
        dst: Register,
        box_val: Register,
    },
    FutureNew {
        dst: Register,
        value: Register,
    },
    FutureSet {
        future: Register,
        value: Register,
    },
    Await {
        dst: Register,
        future: Register,
    },
    Load {
        dst: Register,
        ptr: Register,
    },
    Store {
        ptr: Register,
        value: Register,
    },
    #[serde(alias = "barrier", alias = "safepoint", alias = "debug", alias = "debug_log")]
    Nop {},
}

/// Makes a jump a `try`. To a reader without the extensions, nothing fails without ending the run.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Protection {
    pub handler: BlockNumber,
}

/// The operation without operands that a `null` stands for.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ConstHint {
    EndTry,
    Caught,
}

/// What happens to the source's variables at a `keepalive`.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LifetimeHint {
    /// The variable of this number takes the value.
    Hold(u32),
    /// From the first number on, that many variables go out of scope.
    Release(u32, u32),
}

/// The operation that a copy stands for.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum CopyHint {
    FailureMessage,
    Rethrow,
    RethrowFatal,
    RangeBound,
}

/// The prefix operator that a subtraction from a constant stands for.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum SubtractionHint {
    Neg,
    BitNot,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum NewboxHint {
    /// Nothing is made: the result is the static box, table, brand or function of that name.
    Global,
    /// All of `new`, with no call of `birth` after it.
    New,
}

/// What a call stands for.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum CallHint {
    /// `getField` or `setField`.
    Field,
    /// `get` or `set`.
    Index,
    /// The field initialisers, which hakoc runs as part of the `newbox`.
    Setup,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum UnaryOperation {
    Neg,
    Not,
    BitNot,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum TypeOperation {
    #[serde(alias = "Check", alias = "is")]
    Check,
    #[serde(alias = "Cast", alias = "as")]
    Cast,
}

/// How the one loader of Hakorune that has all of these operators spells them.
pub(super) fn spelling(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Shl => "shl",
        BinaryOp::Shr => "shr",
        _ => op.text(),
    }
}

/// The `box_name` of a method call whose receiver may be anything.
pub(super) const ANY_BOX: &str = "RuntimeDataBox";

#[derive(Deserialize)]
pub(super) struct Variant<'a> {
    #[serde(rename = "enum")]
    pub owner: Name<'a>,
    pub variant: Name<'a>,
}

#[derive(Deserialize)]
pub(super) struct Call<'a> {
    pub callee: Option<Callee<'a>>,
    /// Without a callee, the register that holds a function or its name.
    pub func: Option<Register>,
    #[serde(default)]
    pub args: Vec<Register>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", expecting = "a callee with a `type`")]
pub(super) enum Callee<'a> {
    Global {
        name: Name<'a>,
    },
    Extern {
        name: Name<'a>,
    },
    Method {
        #[serde(alias = "method")]
        name: Name<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        box_name: Option<Name<'a>>,
        receiver: Option<Register>,
    },
    Value {
        #[serde(alias = "func", alias = "function_value")]
        value: Register,
    },
    Constructor {
        #[serde(alias = "box_type")]
        name: Name<'a>,
    },
    Closure {},
    /// An extension: `from Parent.name(…)`, where the parent has no such method. The first argument is `me`.
    Parent {
        box_name: Name<'a>,
        name: Name<'a>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a constant must be a number, boolean or string, alone or with its `type`")]
pub(super) enum Const<'a> {
    Typed {
        #[serde(rename = "type")]
        kind: ConstType<'a>,
        value: Literal<'a>,
    },
    Bare(Literal<'a>),
}

impl<'a> Const<'a> {
    pub fn named(kind: &'a str, value: Literal<'a>) -> Self {
        Self::Typed { kind: ConstType::Named(kind.into()), value }
    }

    pub fn null() -> Self {
        Self::named("void", Literal::Int(0))
    }

    pub fn string(text: &'a str) -> Self {
        Self::Typed { kind: ConstType::string(), value: Literal::Text(text.into()) }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum ConstType<'a> {
    Named(Name<'a>),
    Handle { kind: Name<'a>, box_type: Name<'a> },
}

impl ConstType<'_> {
    pub fn string() -> Self {
        Self::Handle { kind: "handle".into(), box_type: "StringBox".into() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Literal<'a> {
    Int(i64),
    Text(Name<'a>),
    Bool(bool),
    Float(f64),
    Null,
}
