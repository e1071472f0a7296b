//! What holds for any package, tried on generated ones. See `docs/contributing/fuzzing.md`.

#[path = "../common/mod.rs"]
mod common;
#[path = "../tree/mod.rs"]
mod tree;

mod additions;
mod damage;
mod outputs;
mod robustness;
mod samples;
mod secrets;
mod threads;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

/// Tries `property` on `cases` values, the same on every run, and shrinks one that fails.
/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override the count and the seed.
#[track_caller]
fn check<S: Strategy>(cases: u32, values: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let mut config = Config {
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    if let Err(failure) = TestRunner::new(config).run(&values, property) {
        panic!("{failure}");
    }
}
