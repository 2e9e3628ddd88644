//! Replaces the contents of a file, and nothing else about it.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Writes the new contents, the same on every call.
pub type Content<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// Writes the file at `path`, which is no symbolic link, whole or not at all.
pub fn replace(path: &Path, content: Content) -> io::Result<()> {
    check_writable(path)?;
    let temporary = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |name| File::create_new(name));
    let Ok(old) = path.metadata() else {
        let temporary = temporary?;
        fill(temporary.as_file(), content)?;
        temporary.persist(path)?;
        return Ok(());
    };
    // Renaming is atomic, but only right if the new file can pass for the old one.
    if let Ok(temporary) = temporary
        && !has_other_names(&old)
        && copy_attributes(path, &old, &temporary).is_ok()
    {
        fill(temporary.as_file(), content)?;
        // Writing clears the set-user-ID bit.
        temporary.as_file().set_permissions(old.permissions())?;
        // This fails for a file that is a mount point, as in a container.
        if temporary.persist(path).is_ok() {
            return Ok(());
        }
    }
    overwrite(path, content)
}

/// Refuses a file that exists and is read-only, though renaming could replace it, and the superuser could write it.
pub fn check_writable(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(old) if old.permissions().readonly() => {
            Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"))
        }
        Ok(_) => File::options().write(true).open(path).map(|_| ()),
        Err(_) => Ok(()),
    }
}

/// Writes through a buffer.
pub fn fill(out: impl Write, content: Content) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    content(&mut out)?;
    out.flush()
}

/// Writes in place. The file grows first, so that a full disk is met while the old contents are still there.
fn overwrite(path: &Path, content: Content) -> io::Result<()> {
    let mut bytes = Vec::new();
    content(&mut bytes)?;
    let mut file = File::options().write(true).open(path)?;
    let old_length = file.seek(SeekFrom::End(0))?;
    let (head, tail) = bytes.split_at(old_length.min(bytes.len() as u64) as usize);
    if let Err(error) = file.write_all(tail) {
        file.set_len(old_length)?;
        return Err(error);
    }
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(bytes.len() as u64)
}

/// Whether a file has more than one hard link.
#[cfg(unix)]
pub fn has_other_names(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(not(unix))]
pub fn has_other_names(_: &Metadata) -> bool {
    false
}

/// Gives `new` the owner, the mode and the extended attributes of `old`. The last hold its access control list.
#[cfg(unix)]
fn copy_attributes(old: &Path, metadata: &Metadata, new: &NamedTempFile) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    fchown(new, Some(metadata.uid()), Some(metadata.gid()))?;
    // Listing fails where the file system has no attributes.
    let names = |path: &Path| xattr::list(path).into_iter().flatten();
    for inherited in names(new.path()) {
        if xattr::get(old, &inherited)?.is_none() {
            xattr::remove(new.path(), inherited)?;
        }
    }
    for name in names(old) {
        xattr::set(new.path(), &name, &xattr::get(old, &name)?.unwrap_or_default())?;
    }
    new.as_file().set_permissions(metadata.permissions())
}

/// Only writing in place is known to keep them.
#[cfg(not(unix))]
fn copy_attributes(_: &Path, _: &Metadata, _: &NamedTempFile) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
