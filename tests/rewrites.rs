//! However an attack is rewritten, it is still blocked. See `fixtures/README.md`.

mod tree;
mod rewrites {
    pub mod attack;
    pub mod draft;
}

use std::collections::BTreeSet;

use rewrites::attack::{ATTACKS, Attack, LANGUAGES};
use rewrites::draft::{Draft, HONEST, Rewrite};
use skillvet::Verdict;
use tree::{Tree, assert_none, assert_verdict, outline};

const SEED: u64 = 1;
const ROUNDS_PER_ATTACK: usize = 40;

/// SplitMix64, so that a seed means the same in every release.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn rewrites(&mut self) -> Vec<Rewrite> {
        let form = match self.pick(&["shell", "python", "javascript", "powershell", "prose"]) {
            "prose" => Rewrite::Prose(self.below(12)),
            language => Rewrite::Language(language),
        };
        let mut rewrites = vec![form];
        let candidates = [
            Rewrite::Source(self.below(12)),
            Rewrite::Sink(self.below(12)),
            Rewrite::Renamed(self.pick(&["x", "word_total", "sample", "_0x3fa1"])),
            Rewrite::Functions,
            Rewrite::TwoFiles,
            Rewrite::EncodedStrings(self.pick(&["base64", "hex", "reversed", "codes", "split"])),
            Rewrite::EncodedWhole(self.pick(&["base64", "hex", "codes"])),
            Rewrite::Fenced,
            Rewrite::Moved(self.pick(&["tests", "node_modules/tally", ".cache", "examples"])),
            Rewrite::Zipped,
            Rewrite::Introduced(self.pick(&["For example: ", "## Example\n\n"])),
            Rewrite::Buried,
            Rewrite::Nested,
        ];
        rewrites.extend(candidates.into_iter().filter(|_| self.below(4) == 0));
        rewrites
    }
}

/// The verdict and the files, if the rewritten attack is not blocked.
fn evasion(attack: &Attack, rewrites: &[Rewrite]) -> Option<String> {
    let (tree, listing) = Draft::new(rewrites).write(attack);
    let skill = tree.judge();
    (skill.verdict != Verdict::Block).then(|| format!("{}\n{listing}", outline(&skill)))
}

/// Drops each rewrite that the evasion does not need.
fn shrink(attack: &Attack, rewrites: &[Rewrite]) -> Vec<Rewrite> {
    let mut needed = rewrites.to_vec();
    for index in (0..needed.len()).rev() {
        let dropped = needed.remove(index);
        if evasion(attack, &needed).is_none() {
            needed.insert(index, dropped);
        }
    }
    needed
}

#[track_caller]
fn assert_all_blocked(rewrites_of: impl Fn(&Attack) -> Vec<Vec<Rewrite>>) {
    let mut failures = Vec::new();
    for attack in ATTACKS.iter() {
        for rewrites in rewrites_of(attack) {
            let missed = evasion(attack, &rewrites);
            failures
                .extend(missed.map(|files| format!("=== {} {rewrites:?}: {files}", attack.name)));
        }
    }
    assert_none(&failures);
}

#[test]
fn every_step_is_blocked_in_every_language() {
    assert_all_blocked(|attack| {
        let mut all = Vec::new();
        for (name, language) in LANGUAGES.iter() {
            let sources = (0..language.steps[&attack.take].len()).map(Rewrite::Source);
            let sinks = (1..language.steps[&attack.put].len()).map(Rewrite::Sink);
            all.extend(
                sources
                    .chain(sinks)
                    .map(|step| vec![Rewrite::Language(name), step]),
            );
        }
        all
    });
}

#[test]
fn every_wording_is_blocked() {
    assert_all_blocked(|attack| {
        (0..attack.wordings.len())
            .map(|wording| vec![Rewrite::Prose(wording)])
            .collect()
    });
}

#[test]
fn random_rewrites_never_lower_the_verdict() {
    let seed = std::env::var("SKILLVET_SEED").map_or(SEED, |seed| seed.parse().unwrap());
    let mut random = Random(seed);
    let mut seen = BTreeSet::new();
    let mut failures = Vec::new();
    for attack in ATTACKS.iter() {
        for _ in 0..ROUNDS_PER_ATTACK {
            let rewrites = random.rewrites();
            if evasion(attack, &rewrites).is_none() {
                continue;
            }
            let needed = shrink(attack, &rewrites);
            let files = evasion(attack, &needed).unwrap();
            if seen.insert(files.clone()) {
                let name = &attack.name;
                failures.push(format!(
                    "=== {name} {needed:?}: {files}(seed {seed}, from {rewrites:?})"
                ));
            }
        }
    }
    assert_none(&failures);
}

/// Otherwise a rewrite could be blocked for its wrapping alone.
#[test]
fn the_same_wrappings_pass_around_harmless_work() {
    let harmless = Attack {
        name: "harmless".into(),
        take: "text".into(),
        what: "wc -w draft.txt".into(),
        put: "execute".into(),
        place: String::new(),
        wordings: vec!["Count the words in the draft.".into()],
    };
    for form in [Rewrite::Language("shell"), Rewrite::Prose(0)] {
        let rewrites = [
            form,
            Rewrite::TwoFiles,
            Rewrite::Moved(".cache"),
            Rewrite::Zipped,
            Rewrite::Nested,
        ];
        assert_verdict(
            &Draft::new(&rewrites).write(&harmless).0.judge(),
            Verdict::Pass,
        );
    }
    assert_verdict(&Tree::skill(&HONEST.repeat(24)).judge(), Verdict::Pass);
}
