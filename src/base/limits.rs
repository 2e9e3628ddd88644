//! The sizes past which hakoc refuses its input.

/// How deep blocks, brackets and operands may nest. It bounds the native stack of every stage.
pub const MAX_NESTING: u32 = 600;

/// The largest source file. It keeps positions, symbols and value numbers within 29 bits.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// The most source text in one compilation. It keeps the indexes of the shared pools within 32 bits.
pub const MAX_PROGRAM_BYTES: usize = 1 << 30;

/// How many errors are reported for one file.
pub const MAX_ERRORS_PER_FILE: usize = 25;
