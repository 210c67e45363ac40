//! `cargo vendor` for `sedma submit`: fetches what a Linux host needs to build with no network.
//!
//! Plain `cargo vendor` brings every platform's crates and their tests, which is most of its size.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CONFIG: &str = ".cargo/config.toml";
const CHECKSUMS: &str = ".cargo-checksum.json";

fn main() -> Result<()> {
    let sources = cargo("vendor --versioned-dirs")?;
    let config = fs::read_to_string(CONFIG).unwrap_or_default();
    if !config.contains("[source.vendored-sources]") {
        fs::create_dir_all(".cargo")?;
        fs::write(CONFIG, format!("{config}\n{sources}"))?;
    }

    let needed = cargo(
        "metadata --format-version 1 --filter-platform x86_64-unknown-linux-gnu \
         --filter-platform aarch64-unknown-linux-gnu",
    )?
    .replace(r"\\", "/");
    for package in fs::read_dir("vendor")? {
        let package = package?;
        let manifest = format!("/{}/Cargo.toml", package.file_name().display());
        trim(&package.path(), needed.contains(&manifest))?;
    }
    Ok(())
}

/// Cargo reads the manifest of every crate in Cargo.lock, so one that is not needed stays, empty.
fn trim(package: &Path, needed: bool) -> Result<()> {
    for entry in fs::read_dir(package)? {
        let entry = entry?;
        let name = entry.file_name();
        if entry.file_type()?.is_dir() && (!needed || name == "tests" || name == "benches") {
            fs::remove_dir_all(entry.path())?;
        }
    }
    if !needed {
        fs::create_dir(package.join("src"))?;
        fs::write(package.join("src/lib.rs"), "")?;
    }

    // Cargo checks each file that is listed, and the package's own checksum against Cargo.lock.
    let checksums = fs::read_to_string(package.join(CHECKSUMS))?;
    let (start, files) = checksums.split_once(r#""files":{"#).ok_or(CHECKSUMS)?;
    let (_, end) = files.rsplit_once("},").ok_or(CHECKSUMS)?;
    let emptied = format!(r#"{start}"files":{{}},{end}"#);
    Ok(fs::write(package.join(CHECKSUMS), emptied)?)
}

fn cargo(arguments: &str) -> Result<String> {
    let output = Command::new("cargo")
        .args(arguments.split_whitespace())
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err(format!("cargo {arguments} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
