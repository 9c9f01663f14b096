//! The class path: wildcards, and what the manifests of its jars add.

use anyhow::Result;
use rawzip::{CompressionMethod, ZipArchive};
use std::{
    collections::HashSet,
    ffi::OsStr,
    fs::{self, File},
    io::Read,
    os::unix::ffi::OsStrExt,
    path::{Component, Path, PathBuf},
};

const MAX_MANIFEST: usize = 16 << 20;

/// Replaces each `dir/*` by the jars in that folder.
pub fn expand_wildcards(class_path: &str) -> String {
    let expand = |entry: &str| {
        let folder = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'));
        let Some(folder) = folder.filter(|_| !Path::new(entry).exists()) else { return entry.to_owned() };
        let files = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        let jars: Vec<_> = files
            .filter_map(|file| file.file_name().into_string().ok())
            .filter(|name| (name.ends_with(".jar") || name.ends_with(".JAR")) && !name.contains(':'))
            .map(|name| format!("{folder}{name}"))
            .collect();
        // Dropping the entry could leave an empty one, which means the working directory.
        if jars.is_empty() { entry.to_owned() } else { jars.join(":") }
    };
    class_path.split(':').map(expand).collect::<Vec<_>>().join(":")
}

/// Every file and folder that the class loader may open: the entries, then what manifests add, recursively.
pub fn reachable(class_path: &str) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = class_path.split(':').filter(|entry| !entry.is_empty()).map(PathBuf::from).collect();
    // The class loader resolves the links in an entry, but not in what a manifest names.
    let mut pending: Vec<PathBuf> = paths.iter().filter_map(|entry| entry.canonicalize().ok()).collect();
    let mut seen: HashSet<PathBuf> = pending.iter().cloned().collect();
    while let Some(jar) = pending.pop() {
        let Ok(Some(manifest)) = read_manifest(&jar) else { continue };
        for url in main_attribute(&manifest, "Class-Path").unwrap_or_default().split_ascii_whitespace() {
            if let Some(path) = resolve(&jar, url).filter(|path| seen.insert(path.clone())) {
                paths.push(path.clone());
                pending.push(path);
            }
        }
    }
    paths
}

/// Fails if the file is no zip archive.
pub fn read_manifest(jar: &Path) -> Result<Option<String>> {
    anyhow::ensure!(jar.is_file(), "not a file");
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(File::open(jar)?, &mut buffer)?;
    let mut entries = archive.entries(&mut buffer);
    while let Some(entry) = entries.next_entry()? {
        if entry.file_path().as_ref().eq_ignore_ascii_case(b"META-INF/MANIFEST.MF") {
            let mut bytes = Vec::new();
            archive.get_entry(entry.wayfinder())?.reader().read_to_end(&mut bytes)?;
            if entry.compression_method() == CompressionMethod::DEFLATE {
                let inflated = miniz_oxide::inflate::decompress_to_vec_with_limit(&bytes, MAX_MANIFEST);
                bytes = inflated.map_err(|error| anyhow::anyhow!("{error}"))?;
            }
            return Ok(Some(unfold(&bytes)));
        }
    }
    Ok(None)
}

/// Joins continued lines. They are cut at a count of bytes, even inside a character.
fn unfold(manifest: &[u8]) -> String {
    let mut unfolded = Vec::new();
    for line in manifest.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line)) {
        if line.starts_with(b" ") {
            unfolded.pop();
        }
        unfolded.extend(line.strip_prefix(b" ").unwrap_or(line));
        unfolded.push(b'\n');
    }
    String::from_utf8_lossy(&unfolded).into_owned()
}

fn main_attribute<'a>(manifest: &'a str, wanted: &str) -> Option<&'a str> {
    let attributes = manifest.lines().take_while(|line| !line.is_empty()).filter_map(|line| line.split_once(": "));
    attributes.filter(|(name, _)| name.eq_ignore_ascii_case(wanted)).last().map(|(_, value)| value)
}

/// Resolves a URL against the jar that names it. As in any URL, `..` undoes a name without looking for links.
fn resolve(jar: &Path, url: &str) -> Option<PathBuf> {
    let path = match url.split_once(':') {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("file") => path,
        Some((scheme, _)) if !scheme.contains('/') => return None,
        _ => url,
    };
    let path: Vec<u8> = percent_encoding::percent_decode_str(path).collect();
    let mut resolved = PathBuf::new();
    for component in jar.parent()?.join(OsStr::from_bytes(&path)).components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(component),
        }
    }
    // The class loader takes a URL for a folder only if it ends in a slash.
    (path.ends_with(b"/") || path.ends_with(b".") || !resolved.is_dir()).then_some(resolved)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    fn write_jar(path: &Path, manifest: &str) {
        let mut archive = rawzip::ZipArchiveWriter::new(File::create(path).unwrap());
        let (mut entry, config) = archive.new_file("META-INF/MANIFEST.MF").start().unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(manifest.as_bytes()).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
        archive.finish().unwrap();
    }

    #[test]
    fn manifests_add_to_the_class_path_recursively() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("a b")).unwrap();
        write_jar(
            &root.join("app.jar"),
            "class-path: a%20b/li\r\n b.jar http://host/x.jar\r\n\r\nClass-Path: no.jar\r\n",
        );
        write_jar(&root.join("a b/lib.jar"), "Class-Path: ../app.jar ../classes/\n");
        let expected = ["app.jar", "a b/lib.jar", "classes"].map(|name| root.join(name));
        assert_eq!(reachable(expected[0].to_str().unwrap()), expected);
    }

    #[test]
    fn a_wildcard_stands_for_the_jars_in_a_folder() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.jar"), "").unwrap();
        fs::write(folder.path().join("b.zip"), "").unwrap();
        let root = folder.path().display();
        assert_eq!(expand_wildcards(&format!("x::{root}/*:{root}/no/*")), format!("x::{root}/a.jar:{root}/no/*"));
    }
}
