//! The stable codes of diagnostics.

use serde::{Serialize, Serializer};

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $text:literal),* $(,)?) => {
        /// The kind of a [`Diagnostic`](super::Diagnostic). A code keeps its text and meaning between releases.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant),*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The code as it is shown, such as `E0201`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),*
                }
            }
        }
    };
}

codes! {
    /// A file cannot be read.
    Unreadable = "E0001",
    /// A file is not UTF-8.
    Encoding = "E0002",
    /// The source is past the size limit.
    TooLarge = "E0003",
    /// A character that is not part of the language.
    StrayCharacter = "E0101",
    /// A string or comment does not end.
    Unterminated = "E0102",
    /// A malformed or out-of-range number.
    BadNumber = "E0103",
    /// A token that the grammar does not allow here.
    Syntax = "E0104",
    /// A bracket without its partner.
    Unbalanced = "E0105",
    /// Nesting is past the limit.
    TooDeep = "E0106",
    /// `break`, `continue` or `return` has nowhere to go.
    MisplacedExit = "E0107",
    /// A spelling from another language.
    ForeignSpelling = "E0108",
    /// A feature that hakoc does not have.
    Unsupported = "E0109",
    /// An entry of a `static const` table is no constant in range.
    BadConstant = "E0110",
    /// A name that nothing declares.
    UnknownName = "E0201",
    /// A name declared twice in one scope.
    Redeclared = "E0202",
    /// An assignment to something that cannot change.
    NotAssignable = "E0203",
    /// An enum variant or record that is built or matched with the wrong parts.
    WrongShape = "E0204",
    /// A `match` leaves out cases.
    NotExhaustive = "E0205",
    /// Boxes that derive from each other, or from no box.
    BadParent = "E0206",
    /// A `using` that leads to no file.
    UnresolvedImport = "E0301",
    /// A malformed manifest.
    BadManifest = "E0302",
    /// Under strict loops, an exit condition that cannot be promoted.
    CannotPromote = "E0401",
    /// An IR verifier found a fault in the compiler's own output.
    InvalidIr = "E0402",
    /// A malformed MIR JSON file.
    BadMirJson = "E0501",
    /// A malformed Program JSON file.
    BadProgramJson = "E0502",
    /// A warning: a later method of the same name replaces this one.
    ReplacedMethod = "W0001",
    /// A warning: a static box has a `birth` that nothing runs.
    UnusedBirth = "W0002",
    /// A warning: a call of a method that its receiver does not have.
    UnknownMethod = "W0003",
    /// A warning: a call with the wrong number of arguments.
    WrongArgumentCount = "W0004",
    /// A warning: `new` of a box that is neither declared nor built in.
    UnknownBox = "W0005",
    /// A warning: a read of a field that nothing declares or writes.
    UnwrittenField = "W0006",
    /// A warning: code after `return`, `break` or `continue`.
    Unreachable = "W0007",
}

impl Code {
    /// Whether it is a warning, which does not keep a program from compiling.
    pub fn is_warning(self) -> bool {
        self.as_str().starts_with('W')
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
