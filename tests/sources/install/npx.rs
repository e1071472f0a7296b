//! `verify` on the lock file of `npx skills`.

use super::*;

/// As version 1.5.18 wrote it for the skill below, but for the source.
const WRITTEN: &str = r#"{"version": 1, "skills": {"word-count": {
  "source": "ann/tools", "sourceType": "github",
  "computedHash": "00a7f739d8ad6e91daed7c928e740405d84b02304292ae7f860a14748a8987e4"
}}}"#;

#[test]
fn its_hash_is_checked() {
    let project = Project::new();
    project.says("verify", 2, "there is no skillvet.lock");
    project.write("app/skills-lock.json", format!("\u{feff}{WRITTEN}"));
    project.says("verify", 1, "MISSING  .agents/skills/word-count");
    project.write_all(SHARED, &honest(""));
    for name in "a/b.md a-b.md a_b.md a.md B.md ref/10.md ref/2.md _x.md z.md 说明.md".split(' ')
    {
        project.write(&format!("{SHARED}/{name}"), name);
    }
    project.write_all("app/.agents/skills/own", &honest(""));
    project.says(
        "verify",
        0,
        "unlocked .agents/skills/own\nok       .agents/skills/word-count",
    );
    project.write(&format!("{SHARED}/z.md"), "Edited.");
    project.says("verify", 1, "does not have the hash in skills-lock.json");
    project.write("app/skills-lock.json", "{");
    project.says("verify", 2, "skills-lock.json is not a lock file");
}
