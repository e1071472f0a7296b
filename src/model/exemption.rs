//! The reasons for which a behaviour counts for less than it would by itself.

use super::words::spelled_enum;

spelled_enum! {
    pub(crate) enum Exemption {
        UnreferencedData = "unreferenced-data",
        TestCase = "test-case",
        DocumentedKey = "documented-key",
        LabelledExample = "labelled-example",
        SecurityReference = "security-reference",
        SearchPattern = "search-pattern",
        LooseWording = "loose-wording",
        PublicKey = "public-key",
        QualifiedProhibition = "qualified-prohibition",
        TrailingWords = "trailing-words",
    }
}

impl Exemption {
    pub fn reason(self) -> &'static str {
        match self {
            Self::UnreferencedData => "it stands in a data file that nothing names, runs or loads",
            Self::TestCase => "it is a test's input, in a data file that nothing acts on",
            Self::DocumentedKey => "the manifest asks for the key, and only this host gets it",
            Self::LabelledExample => "a heading or a comment calls the code an example",
            Self::SecurityReference => "it is a sample in a security skill's reference pages",
            Self::SearchPattern => "it is a line of a file whose lines are only searched for",
            Self::LooseWording => {
                "its words have honest readings too, and no second sign confirms it"
            }
            Self::PublicKey => "the sentence names a public key, the likelier thing to go there",
            Self::QualifiedProhibition => "the sentence only takes it for granted",
            Self::TrailingWords => "the words may be the rest of a sentence, and no packages",
        }
    }
}
