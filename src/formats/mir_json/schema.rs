//! The layout of a file down to its blocks, for both writing and reading. Keys named `hakoc` are extensions.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::syntax::{BoxKind, FunctionKind};

/// The version of the extensions. A release reads every version up to its own.
pub(super) const FORMAT: u32 = 2;

/// Sets a number after a name that something else has, as in `Util#3`.
pub(super) const RENAMED: char = '#';

/// Stands between the boxes and built-in types that one test takes.
pub(super) const ALTERNATIVES: char = '|';

pub(super) type Name<'a> = Cow<'a, str>;
pub(super) type Register = u32;
pub(super) type BlockNumber = u32;

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with `functions`")]
pub(super) struct Document<'a, Functions> {
    pub schema_version: Option<Name<'a>>,
    #[serde(skip_deserializing)]
    pub capabilities: &'a [&'a str],
    #[serde(skip_deserializing)]
    pub metadata: Generator,
    #[serde(default)]
    pub user_box_decls: Vec<BoxDecl<'a>>,
    #[serde(default)]
    pub record_decls: Vec<BoxDecl<'a>>,
    #[serde(default)]
    pub enum_decls: Vec<EnumDecl<'a>>,
    #[serde(default, skip_serializing)]
    pub static_data_plans: Vec<TableDecl<'a>>,
    pub hakoc: Option<ProgramExtension<'a>>,
    #[serde(skip_serializing)]
    pub functions: Functions,
}

#[derive(Default, Serialize)]
pub(super) struct Generator {
    pub generator: &'static str,
}

#[derive(Serialize, Deserialize)]
pub(super) struct BoxDecl<'a> {
    pub name: Name<'a>,
    #[serde(default)]
    pub fields: Vec<Name<'a>>,
    #[serde(default)]
    pub field_decls: Vec<FieldDecl<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct FieldDecl<'a> {
    pub name: Name<'a>,
    #[serde(default)]
    pub is_weak: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct EnumDecl<'a> {
    pub name: Name<'a>,
    pub variants: Vec<VariantDecl<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct VariantDecl<'a> {
    pub name: Name<'a>,
    pub payload_type: Option<Name<'a>>,
}

#[derive(Deserialize)]
pub(super) struct TableDecl<'a> {
    pub source_name: Name<'a>,
    pub values: Vec<u16>,
}

/// `Part` is an instruction, or JSON that is yet to be parsed.
#[derive(Deserialize)]
#[serde(expecting = "an object with `blocks`")]
pub(super) struct Function<'a, Part> {
    #[serde(default = "main")]
    pub name: Name<'a>,
    pub params: Option<Vec<Param>>,
    pub metadata: Option<FunctionMetadata<Part>>,
    pub hakoc: Option<FunctionExtension<'a>>,
    pub blocks: Vec<Block<Part>>,
}

/// The names of an entry, in the order in which they are tried. Hakorune does not know the last.
pub(super) const ENTRY_NAMES: [&str; 4] = ["Main.main/0", "Main.main", MAIN, "Main.main/1"];
pub(super) const MAIN: &str = "main";

fn main<'a>() -> Name<'a> {
    MAIN.into()
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "a parameter must be a register")]
pub(super) enum Param {
    Register(Register),
    Object { id: Register },
}

#[derive(Deserialize)]
pub(super) struct FunctionMetadata<Part> {
    pub value_types: Option<Part>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `id` and `instructions`")]
pub(super) struct Block<Part> {
    pub id: BlockNumber,
    pub instructions: Vec<Part>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ProgramExtension<'a> {
    pub format: u32,
    pub entry: Option<Name<'a>>,
    /// The box whose `main` the entry is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry_box: Option<Name<'a>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub environment: Vec<(String, String)>,
    /// In format 1: whether a register that is assigned more than once keeps its value alive.
    #[serde(default, skip_serializing)]
    pub exact_lifetimes: bool,
    pub boxes: Vec<BoxExtension<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct BoxExtension<'a> {
    pub name: Name<'a>,
    #[serde(with = "BoxKindName")]
    pub kind: BoxKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Name<'a>>,
    pub members: Vec<MemberExtension<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum MemberExtension<'a> {
    Field(Name<'a>),
    WeakField(Name<'a>),
    ExactField {
        name: Name<'a>,
        #[serde(rename = "type")]
        kind: Name<'a>,
    },
    AssignedField(Name<'a>),
    Function(Name<'a>),
    Delegate {
        name: Name<'a>,
        field: Name<'a>,
        method: Name<'a>,
    },
    Entry(u16),
}

/// The parameters are `me`, if the function takes it, then the arguments, then the captures.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FunctionExtension<'a> {
    pub name: Name<'a>,
    #[serde(with = "FunctionKindName")]
    pub kind: FunctionKind,
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub owner: Option<Name<'a>>,
    pub me: bool,
    pub captures: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BoxKind", rename_all = "snake_case")]
enum BoxKindName {
    Instance,
    Static,
    Interface,
    Record,
    Enum,
    Variant,
    Table,
    Brand,
    Alias,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "FunctionKind", rename_all = "snake_case")]
enum FunctionKindName {
    Method,
    StaticMethod,
    Getter,
    Once,
    BirthOnce,
    Initializer,
    Free,
    Script,
    Lambda,
}
