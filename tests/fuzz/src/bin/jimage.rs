//! Any bytes as the JDK's `lib/modules`.
#![no_main]

use hotplate_classfile::Image;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(image) = Image::new(bytes) else { return };
    image.find_package(b"java.lang");
    for resource in image.resources().take(16) {
        let contents = image.find(resource.module, &resource.path()).and_then(|location| location.range().ok());
        contents.and_then(|range| bytes.get(range)).and_then(|contents| image.package_module(contents));
    }
});
