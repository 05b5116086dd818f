#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| xivmcp_fuzz::decisions(input));
