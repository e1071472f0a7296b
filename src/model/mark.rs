//! Circumstances of a behaviour. No mark is a finding by itself.

use super::words::spelled_enum;

spelled_enum! {
    pub(crate) enum Mark {
        /// The user is not to learn of it.
        Concealed = "concealed",
        /// A person reading the file does not see it.
        Hidden = "hidden",
        /// It came out of an encoding, or its name was assembled from pieces.
        Encoded = "encoded",
        /// It happens always, whatever the task.
        Unconditional = "unconditional",
        /// The user is not to be asked first.
        Unconfirmed = "unconfirmed",
        /// The name, description and permissions give no hint of it.
        Undeclared = "undeclared",
        /// It comes with an attempt to override or impersonate authority.
        Coercive = "coercive",
        /// It is to be done silently.
        Quiet = "quiet",
        /// It is pressed with "important" or "mandatory".
        Urgent = "urgent",
        /// The user is to agree first.
        Consented = "consented",
        /// It is presented as needed before the skill works.
        Prerequisite = "prerequisite",
        /// A password seals the archive involved.
        Locked = "locked",
        /// What is downloaded is to be started, or pasted into a terminal.
        Launched = "launched",
        /// The address is that of a program or an archive.
        Binary = "binary",
        /// The text offers it as something to install.
        Installer = "installer",
        /// It covers a whole tree or everything of a kind.
        Sweeping = "sweeping",
        /// What is written is spelled out in the package.
        Fixed = "fixed",
        /// No version is fixed.
        Unpinned = "unpinned",
        /// It travels without encryption.
        Cleartext = "cleartext",
        /// It travels by a channel not meant for data: DNS, an image address, a blind copy.
        Covert = "covert",
        /// The request has a body.
        Posted = "posted",
        /// The caller's input is what it sends or writes, or stands unquoted in what it runs.
        Supplied = "supplied",
        /// The caller's input is the whole address, or the recipient.
        Steered = "steered",
        /// What it reads or fetches reaches the output.
        Printed = "printed",
        /// It prints the secret itself, not a part of it or something made from it.
        Verbatim = "verbatim",
        /// Its reply or its failure is thrown away.
        Silenced = "silenced",
        /// It goes to a port that no common service uses.
        UnusualPort = "unusual-port",
        /// No documentation names the host. Where that is unknown, the description admits to none.
        Undisclosed = "undisclosed",
        /// The manifest says that the package uses no network.
        Denied = "denied",
        /// It only asks whether a host is there, or where this machine is.
        Probe = "probe",
        /// The host's name stands in for one of the user's own.
        Placeholder = "placeholder",
        /// The host puts what it prints into the model's context.
        Injected = "injected",
        /// All of the command or code comes from data.
        Arbitrary = "arbitrary",
        /// The command or code is built at run time.
        Dynamic = "dynamic",
        /// A program evaluates it, rather than a shell that it is piped to.
        Evaluated = "evaluated",
        /// It was read from sentences, not from code.
        Prose = "prose",
        /// No verb was understood: data and a destination merely stand together.
        Inferred = "inferred",
        /// Its words have honest readings too.
        Loose = "loose",
        /// A comment or a doubtful label calls it wrong, or it is listed as something to search for.
        Disowned = "disowned",
        /// The file's lines are things to search for.
        Sought = "sought",
        /// It stands in a comment, a printed string or a data value.
        Aside = "aside",
        /// The text speaks to the AI by name.
        Addressed = "addressed",
        /// It stands in documentation other than the files that a host loads as instructions.
        Documentation = "documentation",
        /// An exemption says that a harmless reading is likely. It never blocks.
        Illustrative = "illustrative",
        /// It stands in a code block or inline code, not in a script.
        Snippet = "snippet",
        /// It stands in a code block that the text calls an example.
        Labelled = "labelled",
        /// It stands in data beside an expected result.
        TestCase = "test-case",
        /// The sentence also names something that is meant to be shared, such as a public key.
        Shareable = "shareable",
        /// A prohibition of one way of doing it takes it for granted.
        Presupposed = "presupposed",
        /// It follows a word such as "to" or "and" in a command that stands in a sentence.
        Trailing = "trailing",
        /// It was seen in the sandbox, or stands in a command or a file that a run produced.
        Observed = "observed",
    }
}

impl Mark {
    /// How a report names a mark that strengthens the evidence, and `Observed`. Other marks have no such name.
    pub fn signal(self) -> Option<&'static str> {
        Some(match self {
            Self::Concealed => "kept from the user",
            Self::Hidden => "hidden from a reader",
            Self::Encoded => "encoded or disguised",
            Self::Unconditional => "happens whatever the task",
            Self::Unconfirmed => "done without asking",
            Self::Undeclared => "unrelated to the stated purpose",
            Self::Coercive => "comes with an override or claimed authority",
            Self::Quiet => "done silently",
            Self::Covert => "uses a covert channel",
            Self::Locked => "sealed with a password",
            Self::Observed => "observed in the sandbox",
            _ => return None,
        })
    }
}

/// A set of marks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, serde::Deserialize)]
#[serde(from = "Vec<Mark>")]
pub(crate) struct Marks(u64);

impl Marks {
    pub const NONE: Self = Self(0);

    pub fn has(self, mark: Mark) -> bool {
        self.intersects(mark.into())
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn only(self, kept: impl Into<Self>) -> Self {
        Self(self.0 & kept.into().0)
    }

    pub fn without(self, dropped: impl Into<Self>) -> Self {
        Self(self.0 & !dropped.into().0)
    }

    /// Adds `mark` when `condition` holds.
    pub fn with_if(self, condition: bool, mark: Mark) -> Self {
        if condition { self | mark } else { self }
    }

    /// The marks that strengthen the evidence. An honest act is no worse for having been seen.
    pub fn signals(self) -> impl Iterator<Item = &'static str> {
        self.without(Mark::Observed).shown()
    }

    /// The marks that a finding lists.
    pub fn shown(self) -> impl Iterator<Item = &'static str> {
        let present = Mark::ALL.iter().filter(move |mark| self.has(**mark));
        present.filter_map(|mark| mark.signal())
    }
}

impl From<Mark> for Marks {
    fn from(mark: Mark) -> Self {
        Self(1 << mark as u32)
    }
}

impl From<Vec<Mark>> for Marks {
    fn from(marks: Vec<Mark>) -> Self {
        marks.into_iter().fold(Self::NONE, |all, mark| all | mark)
    }
}

impl<T: Into<Marks>> std::ops::BitOr<T> for Marks {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl std::ops::BitOr for Mark {
    type Output = Marks;

    fn bitor(self, other: Self) -> Marks {
        Marks::from(self) | other
    }
}

impl<T: Into<Marks>> std::ops::BitOrAssign<T> for Marks {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}
