mod bounds;
mod expressions;
mod paths;

use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Scope, StepValue};

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() }
}

fn step(id: &str, result: &Value) -> StepValue {
    let result = Some(result.clone().into());
    StepValue { id: id.into(), result, failed: false, by: Some("Scanner".parse().unwrap()) }
}

/// The step `scan` with this result, and the step `trip`, which failed.
fn scope_of(result: &Value) -> Scope {
    let trip = StepValue { id: "trip".into(), result: None, failed: true, by: None };
    Scope { steps: vec![step("scan", result), trip], ..Scope::default() }
}

fn scan() -> Value {
    json!({
        "count": 12, "none": null, "Name": "upper", "name": "lower", "ÄPFEL": 3, "7": "key",
        "rows": [{"name": "Iron Ore", "hq": true}], "trap": "{{scan.count}}", "in": 2,
        "Iron Ore": 4, "hq-count": 5, "Bob's": 6, "price (gil)": 7, "Potion +1": 8, "length": 9,
        "id": u64::MAX, "stock": [{"Name": "b", "n": 5}, {"Name": "A", "n": 150}],
    })
}
