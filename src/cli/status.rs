//! Exit codes. Scripts depend on them, so they never change.

use std::process::ExitCode;

use crate::model::{FailOn, Verdict};

/// Ends the help of every command that judges.
pub const EXIT_CODES: &str = "\
Exit codes:
  0  No skill reached --fail-on
  1  At least one did
  2  It could not run: bad usage, policy or source, or no skill found
  3  None did, but some content was not inspected
--fail-on never turns 1 and 3 into 0";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Success = 0,
    /// A skill reached `--fail-on`, or a rule's example failed.
    Failed = 1,
    CouldNotRun = 2,
    /// No skill did, but some content was not inspected.
    Incomplete = 3,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

impl Status {
    /// The status of a scan whose worst verdict is `worst`.
    pub(super) fn of(fail_on: FailOn, worst: Verdict, is_complete: bool) -> Self {
        let threshold = match fail_on {
            FailOn::Block => Verdict::Block,
            FailOn::Review => Verdict::Review,
            FailOn::Never => return Status::Success,
        };
        if worst >= threshold {
            Status::Failed
        } else if is_complete {
            Status::Success
        } else {
            Status::Incomplete
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exit_codes_follow_the_contract() {
        // The codes are for `--fail-on` block, review and never.
        for (worst, is_complete, codes) in [
            (Verdict::Pass, true, [0, 0, 0]),
            (Verdict::Review, true, [0, 1, 0]),
            (Verdict::Block, true, [1, 1, 0]),
            (Verdict::Pass, false, [3, 3, 0]),
            (Verdict::Review, false, [3, 1, 0]),
            (Verdict::Block, false, [1, 1, 0]),
        ] {
            let actual = [FailOn::Block, FailOn::Review, FailOn::Never]
                .map(|fail_on| Status::of(fail_on, worst, is_complete) as u8);
            assert_eq!(actual, codes, "{worst}, complete: {is_complete}");
        }
    }
}
