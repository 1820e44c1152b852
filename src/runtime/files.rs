//! Reads the files that users keep, and writes the ones that other programs may be reading.

use std::io::{Read, Write};
use std::path::Path;

use crate::model::error::Error;

/// Drops a byte order mark, and refuses more than `limit_mb` megabytes without reading on.
pub fn read_text(path: &Path, limit_mb: u64) -> Result<String, Error> {
    let problem =
        |cause: String, hint: &str| Error::refused("BadFile", format!("cannot read {}: {cause}", path.display()), hint);
    let (mut bytes, limit) = (Vec::new(), limit_mb << 20);
    let read = std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|error| problem(error.to_string(), "check the path"))? as u64 > limit {
        return Err(problem(format!("it is over {limit_mb} MB"), "check that it is the right file"));
    }
    let units =
        |from: fn([u8; 2]) -> u16| bytes[2..].chunks_exact(2).map(|pair| from([pair[0], pair[1]])).collect::<Vec<_>>();
    // Windows PowerShell writes UTF-16.
    let text = match bytes[..] {
        [0xFF, 0xFE, ..] => String::from_utf16(&units(u16::from_le_bytes)).ok(),
        [0xFE, 0xFF, ..] => String::from_utf16(&units(u16::from_be_bytes)).ok(),
        _ => String::from_utf8(bytes).ok(),
    };
    let text = text.ok_or_else(|| problem("it is not UTF-8 text".to_owned(), "save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::refused(
        "BadFile",
        format!("cannot write {}: {cause}", path.display()),
        "name a file in a folder that exists and is writable",
    )
}

fn draft(path: &Path) -> Result<tempfile::NamedTempFile, Error> {
    if path.exists() && !path.is_file() {
        return Err(unwritable(path, "it is not a regular file"));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    // As any new file, under the umask: a metrics collector runs as another user.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.tempfile_in(folder).map_err(|error| unwritable(path, error.kind()))
}

/// Finds out before a run, and not after it, that its report has nowhere to go.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    draft(path).map(drop)
}

pub fn write_atomically(path: &Path, text: &str) -> Result<(), Error> {
    let mut draft = draft(path)?;
    draft
        .write_all(text.as_bytes())
        .and_then(|()| draft.as_file().sync_all())
        .map_err(|error| unwritable(path, error))?;
    draft.persist(path).map(drop).map_err(|error| unwritable(path, error.error))
}
