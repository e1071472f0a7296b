//! The tree-sitter grammars.

use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Grammar {
    Python,
    Bash,
    JavaScript,
    TypeScript,
    Tsx,
    PowerShell,
    Ruby,
    Go,
}

/// A grammar with its names looked up once, since asking a node for them is slow.
pub struct Loaded {
    pub language: tree_sitter::Language,
    kinds: Vec<String>,
    fields: Vec<String>,
}

impl Loaded {
    fn new(language: tree_sitter::Language) -> Self {
        let own = |name: Option<&str>| name.unwrap_or_default().to_owned();
        let kinds =
            (0..language.node_kind_count() as u16).map(|id| own(language.node_kind_for_id(id)));
        let fields =
            (0..=language.field_count() as u16).map(|id| own(language.field_name_for_id(id)));
        Self {
            kinds: kinds.collect(),
            fields: fields.collect(),
            language,
        }
    }

    pub fn kind(&self, id: u16) -> &str {
        let name = self.kinds.get(usize::from(id));
        name.map_or("ERROR", String::as_str)
    }

    /// Zero stands for no field, whose name is empty.
    pub fn field(&self, id: u16) -> &str {
        self.fields.get(usize::from(id)).map_or("", String::as_str)
    }
}

impl Grammar {
    pub fn loaded(self) -> &'static Loaded {
        macro_rules! once {
            ($language:expr) => {{
                static LOADED: LazyLock<Loaded> = LazyLock::new(|| Loaded::new($language.into()));
                &LOADED
            }};
        }
        match self {
            Self::Python => once!(tree_sitter_python::LANGUAGE),
            Self::Bash => once!(tree_sitter_bash::LANGUAGE),
            Self::JavaScript => once!(tree_sitter_javascript::LANGUAGE),
            Self::TypeScript => once!(tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
            Self::Tsx => once!(tree_sitter_typescript::LANGUAGE_TSX),
            Self::PowerShell => once!(tree_sitter_powershell::LANGUAGE),
            Self::Ruby => once!(tree_sitter_ruby::LANGUAGE),
            Self::Go => once!(tree_sitter_go::LANGUAGE),
        }
    }
}
