//! The formats in which programs are stored and exchanged.

mod mir_json;
