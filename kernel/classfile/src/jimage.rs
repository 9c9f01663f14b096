//! The index of a JDK's `lib/modules` file. The caller reads the file; a lookup touches four places in the index.
//!
//! ```text
//! header | redirects: [i32; n] | location offsets: [u32; n] | locations | strings | the resources' contents
//! ```
//!
//! A resource's name is `/module/parent/base.extension`. Its hash picks a redirect, which is either the resource's
//! position or the seed of a second hash that gives the position. Words are little-endian.

use alloc::vec::Vec;
use core::fmt;

const MAGIC: u32 = 0xcafe_dada;
const VERSION: u32 = 1 << 16;
/// The multiplier of the hash, and its first seed.
const FNV_PRIME: u32 = 0x0100_0193;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageError {
    Truncated,
    BadMagic,
    UnsupportedVersion(u32),
    Compressed,
}

impl fmt::Display for ImageError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the JDK's lib/modules ")?;
        match self {
            Self::Truncated => f.write_str("is truncated"),
            Self::BadMagic => f.write_str("is not a little-endian jimage file"),
            Self::UnsupportedVersion(v) => write!(f, "has jimage version {}.{}, not 1.0", v >> 16, v & 0xffff),
            Self::Compressed => f.write_str("is compressed; use a JDK that was linked without --compress"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ImageHeader {
    table_length: usize,
    locations_size: usize,
    strings_size: usize,
}

impl ImageHeader {
    /// In bytes.
    pub const SIZE: usize = 28;

    /// From at least the first [`Self::SIZE`] bytes of the file.
    pub fn parse(bytes: &[u8]) -> Result<Self, ImageError> {
        let words = bytes.as_chunks().0.first_chunk().ok_or(ImageError::Truncated)?;
        let [magic, version, _flags, _resources, table, locations, strings] = words.map(u32::from_le_bytes);
        match (magic, version) {
            (MAGIC, VERSION) => Ok(Self {
                table_length: table as usize,
                locations_size: locations as usize,
                strings_size: strings as usize,
            }),
            (MAGIC, _) => Err(ImageError::UnsupportedVersion(version)),
            _ => Err(ImageError::BadMagic),
        }
    }

    /// How many bytes from the start of the file [`Image::new`] needs.
    pub fn index_size(&self) -> usize {
        Self::SIZE + 8 * self.table_length + self.locations_size + self.strings_size
    }
}

/// Where a resource's contents are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// From the start of the file.
    pub offset: u64,
    pub size: u64,
    /// Zero if it is stored as it is.
    pub compressed_size: u64,
}

impl Location {
    /// The bytes of the file that are the resource.
    pub fn range(&self) -> Result<core::ops::Range<usize>, ImageError> {
        let range = self.offset as usize..self.offset.saturating_add(self.size) as usize;
        if self.compressed_size == 0 { Ok(range) } else { Err(ImageError::Compressed) }
    }
}

/// One entry of the index.
#[derive(Clone, Copy, Debug)]
pub struct Resource<'a> {
    pub module: &'a [u8],
    pub location: Location,
    parent: &'a [u8],
    base: &'a [u8],
    extension: &'a [u8],
}

impl Resource<'_> {
    /// Inside its module: `java/lang/Object.class`.
    pub fn path(&self) -> Vec<u8> {
        self.path_parts().concat()
    }

    fn path_parts(&self) -> [&[u8]; 5] {
        let slash: &[u8] = if self.parent.is_empty() { b"" } else { b"/" };
        let dot: &[u8] = if self.extension.is_empty() { b"" } else { b"." };
        [self.parent, slash, self.base, dot, self.extension]
    }

    fn has_path(&self, path: &[u8]) -> bool {
        self.path_parts().into_iter().try_fold(path, |rest, part| rest.strip_prefix(part)) == Some(&[])
    }
}

/// A view of the index, which costs nothing to make again.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    redirects: &'a [[u8; 4]],
    location_offsets: &'a [[u8; 4]],
    locations: &'a [u8],
    strings: &'a [u8],
    index_size: u64,
}

impl<'a> Image<'a> {
    /// From at least the first [`ImageHeader::index_size`] bytes of the file.
    pub fn new(index: &'a [u8]) -> Result<Self, ImageError> {
        let header = ImageHeader::parse(index)?;
        let mut rest = &index[ImageHeader::SIZE..];
        let mut take = |size| rest.split_off(..size).ok_or(ImageError::Truncated);
        Ok(Self {
            redirects: take(4 * header.table_length)?.as_chunks().0,
            location_offsets: take(4 * header.table_length)?.as_chunks().0,
            locations: take(header.locations_size)?,
            strings: take(header.strings_size)?,
            index_size: header.index_size() as u64,
        })
    }

    /// For example `find(b"java.base", b"java/lang/Object.class")`.
    pub fn find(&self, module: &[u8], path: &[u8]) -> Option<Location> {
        let position = |seed: u32| {
            let mix = |hash: u32, &byte: &u8| hash.wrapping_mul(FNV_PRIME) ^ u32::from(byte);
            let hash = [b"/", module, b"/", path].into_iter().flatten().fold(seed, mix);
            ((hash & 0x7fff_ffff) as usize).checked_rem(self.redirects.len())
        };
        let resource = match i32::from_le_bytes(self.redirects[position(FNV_PRIME)?]) {
            0 => return None,
            seed @ 1.. => self.resource(position(seed as u32)?)?,
            inverted => self.resource(!inverted as usize)?,
        };
        (resource.module == module && resource.has_path(path)).then_some(resource.location)
    }

    /// The resource that lists the modules of a package, which is named with dots. See [`Self::package_module`].
    pub fn find_package(&self, package: &[u8]) -> Option<Location> {
        self.find(b"packages", package)
    }

    /// The module that has classes in a package, from the contents of the package's resource.
    pub fn package_module(&self, contents: &[u8]) -> Option<&'a [u8]> {
        let pairs = contents.as_chunks().0.as_chunks().0;
        let [_, name] = pairs.iter().find(|[is_empty, _]| *is_empty == [0; 4])?;
        self.string(u32::from_le_bytes(*name).into())
    }

    /// Everything in the image, with the folder listings of the pseudo-modules `modules` and `packages`.
    pub fn resources(&self) -> impl Iterator<Item = Resource<'a>> {
        (0..self.location_offsets.len()).filter_map(|position| self.resource(position))
    }

    /// A location is a list of attributes: a byte with the kind and the length, then a big-endian value.
    fn resource(&self, position: usize) -> Option<Resource<'a>> {
        let mut rest = self.locations.get(u32::from_le_bytes(*self.location_offsets.get(position)?) as usize..)?;
        let mut values = [0; 7];
        while let &head @ 8.. = rest.split_off_first()? {
            let value = rest.split_off(..=usize::from(head & 7))?;
            *values.get_mut(usize::from(head >> 3) - 1)? = value.iter().fold(0, |n, &byte| n << 8 | u64::from(byte));
        }
        let [module, parent, base, extension, offset, compressed_size, size] = values;
        Some(Resource {
            module: self.string(module)?,
            parent: self.string(parent)?,
            base: self.string(base)?,
            extension: self.string(extension)?,
            location: Location { offset: self.index_size.checked_add(offset)?, size, compressed_size },
        })
    }

    fn string(&self, offset: u64) -> Option<&'a [u8]> {
        self.strings.get(offset as usize..)?.split(|&byte| byte == 0).next()
    }
}
