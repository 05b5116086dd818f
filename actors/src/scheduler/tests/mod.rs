//! The scheduler's plain parts. The rules as a whole are tried in `scenarios::jobs`.

mod journals;
mod placeholders;
mod retention;

use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() }
}
