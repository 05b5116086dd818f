//! The build script's layout, with which these tests are linked too.

use std::panic::{catch_unwind, resume_unwind};

struct Panics;

impl serde::Serialize for Panics {
    fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        resume_unwind(Box::new(()))
    }
}

/// The supervisor could else not outlive an actor's panic. That crate is linked apart.
#[test]
fn a_panic_unwinds_through_both_segments_of_code() {
    let serialize = || serde_path_to_error::serialize(&[Panics], serde_json::value::Serializer);
    assert!(catch_unwind(serialize).is_err());
}
