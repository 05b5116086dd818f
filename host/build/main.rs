//! What the program needs beyond its code: a version resource on Windows, and a layout on Linux.

mod layout;

use std::{env, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=host/build");
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        add_version_resource();
    }
    layout::apply()
}

/// Explorer shows it, and virus scanners look for it.
fn add_version_resource() {
    let mut resource = winresource::WindowsResource::new();
    resource.set("OriginalFilename", "xivmcp.exe").set("LegalCopyright", "The xivmcp contributors");
    // Not every toolchain has a resource compiler. scripts/package refuses a program built without.
    if let Err(error) = resource.compile_for("xivmcp") {
        println!("cargo::warning=xivmcp.exe gets no version resource: {error}");
    }
}
