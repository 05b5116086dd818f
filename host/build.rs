//! Gives the Windows program its version resource, which Explorer shows and virus scanners look for.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=host/build.rs");
    if env::var_os("CARGO_CFG_WINDOWS").is_none() {
        return;
    }
    let mut resource = winresource::WindowsResource::new();
    resource.set("OriginalFilename", "xivmcp.exe").set("LegalCopyright", "The xivmcp contributors");
    // Not every toolchain has a resource compiler. scripts/package refuses a program built without.
    if let Err(error) = resource.compile_for("xivmcp") {
        println!("cargo::warning=xivmcp.exe gets no version resource: {error}");
    }
}
