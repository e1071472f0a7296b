//! The colours of terminal output.

use std::fmt::{self, Display};

use annotate_snippets::Renderer;
use anstyle::{AnsiColor, Style};

use crate::model::Verdict;

/// Styles text, or leaves it plain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Palette {
    Plain,
    Colored,
}

impl Palette {
    pub fn error(self, text: impl Display) -> impl Display {
        self.verdict(Verdict::Block, text)
    }

    pub(super) fn verdict(self, verdict: Verdict, text: impl Display) -> impl Display {
        self.paint(verdict_style(verdict), text)
    }

    /// A verdict in reverse video, which sets a skill's heading apart from its findings.
    pub(super) fn badge(self, verdict: Verdict, text: impl Display) -> impl Display {
        let style = verdict_style(verdict);
        let is_quiet = verdict == Verdict::Pass;
        self.paint(if is_quiet { style } else { style.invert() }, text)
    }

    pub(super) fn strong(self, text: impl Display) -> impl Display {
        self.paint(Style::new().bold(), text)
    }

    pub(super) fn faint(self, text: impl Display) -> impl Display {
        self.paint(Style::new().dimmed(), text)
    }

    pub(super) fn gutter(self, text: impl Display) -> impl Display {
        self.paint(annotate_snippets::renderer::DEFAULT_LINE_NUM_STYLE, text)
    }

    /// Draws source lines, underlining an error-level span in the verdict's colour.
    pub(super) fn snippets(self, verdict: Verdict) -> Renderer {
        match self {
            Self::Plain => Renderer::plain(),
            Self::Colored => Renderer::styled().error(verdict_style(verdict)),
        }
    }

    fn paint(self, style: Style, text: impl Display) -> impl Display {
        fmt::from_fn(move |f| match self {
            Self::Plain => write!(f, "{text}"),
            Self::Colored => write!(f, "{style}{text}{style:#}"),
        })
    }
}

fn verdict_style(verdict: Verdict) -> Style {
    let color = match verdict {
        Verdict::Block => AnsiColor::BrightRed,
        Verdict::Review => AnsiColor::Yellow,
        Verdict::Pass => AnsiColor::Green,
    };
    color.on_default().bold()
}
