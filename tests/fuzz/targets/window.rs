#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| xivmcp_fuzz::window(input));
