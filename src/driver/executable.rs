//! Puts a [`Bundle`] into a copy of an executable, and finds it there again.

use std::io::{self, Write};
use std::sync::Arc;

use libsui::{Elf, Macho, PortableExecutable, utils};

use super::Bundle;

const SECTION: &str = "hakoc_bundle";
/// A bundle starts with this. Another version may ask the sources other questions, and so cannot replay it.
const HEADER: &str = concat!("hakoc ", env!("CARGO_PKG_VERSION"), "\n");

impl Bundle {
    /// Writes a copy of `runtime` that holds this bundle. `runtime` is the bytes of an executable that looks for
    /// [`Bundle::embedded`] as it starts: the `hakoc` of this version, or a host with functions of its own.
    ///
    /// # Errors
    /// Those of `out`; or `runtime` is no executable; or a path in the bundle is not UTF-8.
    pub fn write_executable(&self, runtime: &[u8], mut out: impl Write) -> io::Result<()> {
        let mut section = HEADER.as_bytes().to_vec();
        serde_json::to_writer(&mut section, &*self.0)?;
        let written = if utils::is_pe(runtime) {
            PortableExecutable::from(runtime).and_then(|image| image.write_resource(SECTION, section)?.build(&mut out))
        } else if utils::is_macho(runtime) {
            Macho::from(runtime.to_vec()).and_then(|image| image.write_section(SECTION, section)?.build_and_sign(out))
        } else {
            Elf::new(runtime).append(SECTION, &section, &mut out)
        };
        written.map_err(|error| match error {
            libsui::Error::IoError(error) => error,
            other => io::Error::other(other.to_string()),
        })
    }

    /// The bundle in the running executable, if it has one.
    ///
    /// # Errors
    /// The bundle is damaged, or is from another version of hakoc.
    pub fn embedded() -> io::Result<Option<Self>> {
        // Where the system cannot look for a section, there is none.
        let Ok(Some(section)) = libsui::find_section(SECTION) else { return Ok(None) };
        let Some(json) = section.strip_prefix(HEADER.as_bytes()) else {
            return Err(io::Error::other("it was bundled by another version of hakoc"));
        };
        Ok(Some(Self(Arc::new(serde_json::from_slice(json)?))))
    }
}
