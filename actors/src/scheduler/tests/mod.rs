//! The scheduler's machine and its parts. `scenarios::jobs` tries them with the other actors.

mod journals;
mod machine;
mod retention;
mod trees;

use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() }
}
