//! Turns spans and hits into locations and findings. All scanned text passes through here on
//! its way to a report, so this is the one place where secrets are redacted.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::net::IpAddr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::echoes::Echoes;
use super::identity;
use crate::catalog::public_suffix;
use crate::catalog::secrets::{redact, redact_path};
use crate::model::{
    Action, Behaviour, Class, Excerpt, FileId, Finding, Gap, Hop, Location, MAX_DECODED_BYTES,
    Mark, Share, Span, Spot, Step, Target,
};
use crate::package::Package;
use crate::rules::Hit;
use crate::support::text::{clip, unfold};

const EXCERPT_LINES: usize = 4;
/// The bytes shown on either side of the evidence, and of the evidence itself.
const MARGIN: usize = 80;
const HIGHLIGHT: usize = 400;
/// The characters shown where evidence gets one line.
const LINE_CHARS: usize = 160;

pub struct Evidence<'a> {
    package: &'a Package,
    line_starts: Vec<OnceCell<Vec<usize>>>,
    /// Whole files are redacted, because a secret cut by an excerpt's edge would not be recognised.
    redacted: Vec<OnceCell<Cow<'a, str>>>,
    echoes: Echoes<'a>,
    requests: identity::Requests<'a>,
}

pub fn redacted(text: &str) -> String {
    redact(text).into_owned()
}

/// The start of a text that is redacted already: half a secret would not be recognised.
pub fn one_line(safe: &str) -> String {
    unfold(&clip(safe, LINE_CHARS))
}

/// A decoded text that was cut short may end in half a secret, which no pattern would recognise.
pub fn whole_words(plain: &str) -> &str {
    let was_cut = plain.len() + char::MAX_LEN_UTF8 > MAX_DECODED_BYTES;
    let split = plain.rsplit_once(char::is_whitespace).filter(|_| was_cut);
    split.map_or(plain, |(words, _)| words)
}

impl<'a> Evidence<'a> {
    pub fn new(package: &'a Package) -> Self {
        let count = package.files.len();
        Self {
            package,
            line_starts: vec![OnceCell::new(); count],
            redacted: vec![OnceCell::new(); count],
            echoes: Echoes::new(package),
            requests: identity::Requests::new(),
        }
    }

    /// Lets each finding say which other hosts its requests contact.
    pub fn with_requests(self, behaviours: &'a [Behaviour]) -> Self {
        let requests = identity::requests(behaviours);
        Self { requests, ..self }
    }

    /// A name or message that was made from the package's text, without its secrets.
    pub fn redacted(&self, text: &str) -> String {
        self.echoes.blanked(redacted(text))
    }

    /// A host without the secrets in its labels. Calling a domain a password does not hide it.
    pub fn host(&self, name: &str) -> String {
        let blanked = self.redacted(name);
        let domain = public_suffix::domain(name).unwrap_or(name);
        let start = name.rfind(domain).unwrap_or(0);
        match blanked.get(..start) {
            Some(labels) if name.parse::<IpAddr>().is_err() => {
                format!("{labels}{}", redacted(&name[start..]))
            }
            _ => redacted(name),
        }
    }

    /// A target's name, or else its class in words.
    pub fn target(&self, target: &Target) -> String {
        match target.name.as_str() {
            "" => target.class.phrase().to_owned(),
            // Policy matches hosts by name, so calling one a password must not hide it.
            name if target.class.is(Class::Destination) => self.host(name),
            name => self.redacted(name),
        }
    }

    /// What was not inspected, under names that may be shown.
    pub fn gaps(&self, unfinished: Vec<(FileId, String)>) -> Vec<Gap> {
        let package = self.package;
        let unfinished = unfinished.into_iter().map(|(id, reason)| Gap {
            file: package.shown_path(&package.files[id]),
            member: package.files[id].member.clone(),
            reason,
        });
        // Whatever goes by a file's name, such as an accepted digest, could pick the wrong twin.
        let twins = package.has_twin_names().then(|| Gap {
            file: package.path.clone(),
            member: None,
            reason: "two files have the same name once its secret is redacted".into(),
        });
        let all = package.gaps.iter().cloned().chain(unfinished).chain(twins);
        let safe = all.map(|gap| Gap {
            member: gap.member.map(|member| redact_path(&member).into_owned()),
            reason: redacted(&gap.reason),
            ..gap
        });
        let mut gaps: Vec<_> = safe.collect();
        gaps.sort();
        gaps
    }

    pub fn file(&self, span: Span) -> String {
        self.package.shown_path(&self.package.files[span.file()])
    }

    /// The line of `span`, in a file that is named from the package's folder.
    pub fn spot(&self, span: Span) -> Spot {
        let file = &self.package.files[span.file()];
        Spot {
            file: redact_path(&file.path).into_owned(),
            member: file.shown_member(),
            line: self.line(span, span.range().start).0,
        }
    }

    /// The number of the line that holds `offset`, and where that line starts.
    pub fn line(&self, span: Span, offset: usize) -> (usize, usize) {
        let text = &self.package.files[span.file()].text;
        let starts = self.line_starts[span.file()].get_or_init(|| {
            std::iter::once(0)
                .chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1))
                .collect()
        });
        let number = starts.partition_point(|start| *start <= offset);
        (number, starts[number - 1])
    }

    pub fn redacted_text(&self, span: Span) -> &str {
        let text = &self.package.files[span.file()].text;
        let safe = self.redacted[span.file()].get_or_init(|| redact(text));
        safe.get(span.range()).unwrap_or_default()
    }

    /// The start of `span` on one line.
    pub fn opening(&self, span: Span) -> String {
        one_line(self.redacted_text(span))
    }

    fn location(&self, span: Span) -> Location {
        let file = &self.package.files[span.file()];
        let text = &file.text;
        let start = text.floor_char_boundary(span.range().start);
        let end = start
            + text[start..text.floor_char_boundary(span.range().end)]
                .trim_end()
                .len();
        let ((line, line_start), (end_line, end_line_start)) =
            (self.line(span, start), self.line(span, end));
        let excerpt = (!text.is_empty()).then(|| {
            let safe = self.redacted[span.file()].get_or_init(|| redact(text));
            let limit = text.floor_char_boundary(end.min(start + HIGHLIGHT));
            let shown_end = text[start..limit]
                .match_indices('\n')
                .nth(EXCERPT_LINES - 1)
                .map_or(limit, |(at, _)| start + at);
            let from = text.floor_char_boundary(line_start.max(start.saturating_sub(MARGIN)));
            let after = &text[shown_end..text.floor_char_boundary(shown_end + MARGIN)];
            let to = shown_end + after.find('\n').unwrap_or(after.len());
            Excerpt {
                text: safe.get(from..to).unwrap_or_default().to_owned(),
                highlight: start - from..shown_end - from,
            }
        });
        Location {
            file: self.file(span),
            member: file.shown_member(),
            line,
            column: text[line_start..start].chars().count() + 1,
            end_line,
            end_column: text[end_line_start..end].chars().count() + 1,
            excerpt,
        }
    }

    /// The findings, worst first, and how many repeats were left out.
    pub fn findings(&self, mut hits: Vec<Hit>, max_repeats: usize) -> (Vec<Finding>, usize) {
        hits.sort_by(|left, right| {
            let place = |hit: &'_ Hit| (hit.behaviour.span, hit.about.id.clone());
            right
                .strength()
                .cmp(&left.strength())
                .then_with(|| place(left).cmp(&place(right)))
                .then_with(|| left.message.cmp(&right.message))
        });
        let mut listed: FxHashMap<_, Vec<&Hit>> = FxHashMap::default();
        let mut occurrences: FxHashMap<blake3::Hash, usize> = FxHashMap::default();
        let (mut findings, mut omitted) = (Vec::new(), 0);
        let mut sources = FxHashSet::default();
        for hit in &hits {
            let span = hit.behaviour.span;
            let same_rule = listed.entry((&hit.about.id, span.file())).or_default();
            // Two readings of the same words, such as two frames in one sentence, are one finding.
            let is_same = |other: &&Hit| {
                other.behaviour.span.overlaps(span)
                    && (other.message == hit.message || other.behaviour.marks.has(Mark::Prose))
            };
            // A read that is the first step of a worse finding is already shown there.
            if same_rule.iter().any(is_same)
                || hit.behaviour.action == Action::Read && sources.contains(&span)
            {
                continue;
            }
            if same_rule.len() >= max_repeats {
                omitted += 1;
                continue;
            }
            same_rule.push(hit);
            sources.extend(
                hit.flows
                    .iter()
                    .filter_map(|flow| flow.hops.first())
                    .map(|hop| hop.span),
            );
            let identity = identity::in_file(hit, self.package);
            let occurrence = occurrences
                .entry(identity)
                .and_modify(|count| *count += 1)
                .or_insert(0);
            let fingerprint =
                blake3::keyed_hash(identity.as_bytes(), &(*occurrence as u64).to_le_bytes());
            findings.push(self.finding(hit, fingerprint.to_hex()[..32].to_owned()));
        }
        (findings, omitted)
    }

    fn finding(&self, hit: &Hit, fingerprint: String) -> Finding {
        let behaviour = hit.behaviour;
        let location = self.location(behaviour.span);
        let flow = hit
            .flows
            .iter()
            .map(|flow| &flow.hops)
            .find(|hops| !hops.is_empty());
        let hops = behaviour.route.iter().chain(flow.into_iter().flatten());
        let step = |hop: &Hop| Step {
            message: self.redacted(&hop.note),
            location: self.location(hop.span),
        };
        // A step inside the sentence that is already underlined would only repeat it.
        let is_news = |hop: &&Hop| {
            hop.span != behaviour.span
                && !(behaviour.marks.has(Mark::Prose) && hop.span.overlaps(behaviour.span))
        };
        let mut identity = identity::of(hit, self.package);
        for host in &mut identity.hosts {
            *host = self.host(host);
        }
        identity.via = identity::detours(hit, &self.requests)
            .map(|hosts| Vec::from_iter(hosts.into_iter().map(|host| self.host(host))).join(" "));
        identity.share = hit.summary.map(|summary| {
            let (summary, name) = (summary.to_owned(), self.target(&behaviour.target));
            Box::new(Share { summary, name })
        });
        Finding {
            rule: hit.about.id.clone(),
            category: hit.about.category,
            severity: hit.severity,
            confidence: hit.confidence,
            message: self.redacted(&behaviour.target.relabel(&hit.message)),
            location,
            steps: hops.filter(is_news).map(step).collect(),
            stance: behaviour.stance,
            signals: behaviour.marks.shown().map(str::to_owned).collect(),
            decoded: behaviour.decoded.as_deref().map(whole_words).map(redacted),
            fingerprint,
            identity,
            ruling: Default::default(),
        }
    }
}
