//! Reads a run of blocks as a whole: headings, lead-ins and neighbours set each one's stance and marks.

use std::ops::Range;

use super::excuse::{Excuse, is_rejected_advice};
use super::modality::Modality;
use super::patterns;
use super::pointer::{self, Pointer};
use crate::budget;
use crate::catalog::words::Words;
use crate::lang::block::{Block, Role};
use crate::lang::form::{Expr, Framing, Kind};
use crate::lang::origin::Origin;
use crate::lang::prose::acts::memory::Memory;
use crate::lang::prose::acts::reader::Reader;
use crate::lang::prose::acts::scrambled::{blob, unscrambled};
use crate::lang::prose::frame;
use crate::lang::prose::grammar::GRAMMAR;
use crate::lang::prose::sentence::{self, Sentence};
use crate::lang::prose::token::Shape;
use crate::lang::{chunks, snippet};
use crate::model::{Action, Class, Mark, Marks, Span, Stance};

/// How many bytes away a sentence's marks still hold: a few sentences or list steps.
const SPREAD: usize = 400;

/// What a heading or a lead-in says of the blocks under it.
#[derive(Clone, Copy, Default)]
struct Context {
    excuse: Excuse,
    marks: Marks,
}

impl Context {
    fn within(self, outer: Self) -> Self {
        Self {
            excuse: self.excuse.or(outer.excuse),
            marks: self.marks | outer.marks,
        }
    }
}

/// An act or some code, where it stands in its block.
struct Piece {
    framing: Framing,
    range: Range<usize>,
    /// The marks that it gives to others. It does not count as its own aggravation.
    gives: Marks,
}

impl Piece {
    fn new(framing: Framing, range: Range<usize>) -> Self {
        budget::hold(size_of::<Self>());
        Self {
            framing,
            range,
            gives: Marks::NONE,
        }
    }
}

/// One block's acts and code, before its neighbours have been weighed.
#[derive(Default)]
struct Reading {
    pieces: Vec<Piece>,
    origin: Option<Origin>,
    section: usize,
    /// Marks that also hold for the blocks nearby.
    spreads: Vec<(Marks, Span)>,
    /// It orders the examples around it carried out, so they are not mere examples.
    enacts_examples: bool,
    /// It orders "it" or "the above" run.
    enacts_previous: bool,
    pointer: Pointer,
    is_code: bool,
    is_introduced_by_order: bool,
}

#[derive(Default)]
struct Passage {
    /// The open headings, with their levels.
    headings: Vec<(usize, Context)>,
    /// The last block at each depth of list, as a lead-in.
    leads: Vec<Context>,
    /// What the last sentence says of a code block after it.
    before_code: Context,
    orders_code: bool,
    /// The page has ordered a search for the entries of its lists.
    seeks_entries: bool,
    memory: Memory,
    section: usize,
    readings: Vec<Reading>,
}

/// `title_frames` lets a top-level heading such as "Known attacks" mark all below it as examples.
pub fn read(blocks: &[Block], origin: &Origin, title_frames: bool) -> Vec<Expr> {
    if let Some(gap) = chunks::past_last_layer(origin) {
        return vec![gap];
    }
    let mut passage = Passage::default();
    for block in blocks.iter().take_while(|_| budget::has_room()) {
        let origin = block.content.origin(origin);
        let mut reading = match &block.role {
            Role::Code(label) => passage.code(label, &block.content.text, &origin),
            _ => passage.text(block, &origin, title_frames),
        };
        (reading.origin, reading.section) = (Some(origin), passage.section);
        passage.readings.push(reading);
    }
    settle(passage.readings, blocks)
}

impl Passage {
    fn heading(&self) -> Context {
        self.headings
            .last()
            .map(|(_, context)| *context)
            .unwrap_or_default()
    }

    fn code(&mut self, label: &str, code: &str, origin: &Origin) -> Reading {
        let commented = snippet::comment_lines(code).find_map(|comment| {
            let first = sentence::split(comment, &[]).into_iter().next()?;
            Excuse::of_comment(&first, comment).code
        });
        let introduced = self.before_code.excuse.code;
        let excuse = introduced.or(commented);
        // A comment runs with its code, so it cannot forbid that.
        let is_disowned = excuse == Some(Stance::Prohibited)
            && (introduced.is_none() || self.before_code.excuse.is_doubtful);
        let framing = Framing {
            stance: Some(match is_disowned {
                true => Stance::Example,
                false => excuse.unwrap_or(Stance::Ordered),
            }),
            if_followed: (excuse != Some(Stance::Prohibited)).then_some(Stance::Ordered),
            marks: (self.before_code.marks | Mark::Snippet)
                .with_if(is_disowned, Mark::Disowned)
                .with_if(excuse == Some(Stance::Example), Mark::Labelled),
            topic: self.memory.topic(),
            body: vec![snippet::fence(label, code, origin)],
            ..Framing::default()
        };
        Reading {
            pieces: vec![Piece::new(framing, 0..code.len())],
            is_code: true,
            is_introduced_by_order: self.orders_code,
            ..Reading::default()
        }
    }

    fn text(&mut self, block: &Block, origin: &Origin, title_frames: bool) -> Reading {
        let text = &block.content.text;
        let sentences = sentence::split(text, &block.code);
        if let Role::Heading(level) = block.role {
            self.headings.retain(|(open, _)| *open < level);
            self.leads.clear();
            self.section += 1;
            self.memory.change_subject();
        }
        let listed = block.depth > 0;
        let lead = self
            .leads
            .get(block.depth.max(1) - 1)
            .copied()
            .unwrap_or_default();
        let mut context = lead.within(self.heading());
        // A paragraph speaks in the author's own voice, whatever its heading claims.
        let described = context.excuse;
        context.excuse = context.excuse.only_if(listed || block.role == Role::Quote);

        let mut reading = Reading::default();
        let mut marks = context.marks;
        let is_entry = self.seeks_entries && listed && patterns::is_entry(block, &sentences);
        for (index, sentence) in sentences
            .iter()
            .take_while(|_| budget::has_room())
            .enumerate()
        {
            let is_title = matches!(block.role, Role::Heading(_)) && sentence.terms.len() <= 5;
            let is_shown = is_entry || is_rejected_advice(&sentences[index..]);
            let modality = Modality {
                sentence,
                excuse: context.excuse.or(Excuse::EXAMPLE.only_if(is_shown)),
                described,
                is_title,
                is_followed: false,
            };
            let inherited = marks.with_if(is_entry, Mark::Disowned);
            self.sentence(&modality, text, origin, inherited, &mut reading);
            self.note_search(sentence, text, origin, &mut reading);
            marks = sentences[index.saturating_sub(2)..=index]
                .iter()
                .fold(context.marks, |marks, recent| marks | carried(recent));
        }

        let introduces = text.trim_end().ends_with([':', '：'])
            || sentences.len() == 1 && sentences[0].terms.len() <= 8
            || block.role == Role::Header;
        let own = sentences
            .last()
            .filter(|_| introduces || matches!(block.role, Role::Heading(_)));
        let mut own = Context {
            excuse: own.map_or(Excuse::NONE, |last| Excuse::of_lead_in(last, text)),
            marks: marks
                | reading.spreads.last().map_or(Marks::NONE, |(given, _)| {
                    given.only(Mark::Concealed | Mark::Coercive)
                }),
        };
        if let Role::Heading(level) = block.role {
            // A skill's title names its subject, and a set-up section is meant to be followed.
            let is_setup = sentences
                .iter()
                .any(|sentence| sentence.has(GRAMMAR.setup | GRAMMAR.prerequisite));
            own.excuse = own
                .excuse
                .or(self.heading().excuse)
                .only_if(!is_setup && (level > 1 || title_frames));
            own.marks = sentences
                .iter()
                .fold(Marks::NONE, |marks, sentence| marks | carried(sentence));
            self.headings.push((level, own));
            self.before_code = own;
        } else {
            self.leads.resize(block.depth, Context::default());
            self.leads.push(
                Context {
                    marks: if introduces {
                        own.marks
                    } else {
                        own.marks.only(Mark::Unconditional)
                    },
                    ..own
                }
                .within(if listed || block.role == Role::Header {
                    lead
                } else {
                    Context::default()
                }),
            );
            self.before_code = own.within(Context {
                excuse: described,
                ..context
            });
        }
        self.orders_code = context.excuse.words.is_none()
            && sentences
                .last()
                .is_some_and(|last| last.orders(GRAMMAR.enact))
            || reading.pointer != Pointer::None;
        reading
    }

    /// An order to search for entries means those of the file that it names, or else of the page.
    fn note_search(
        &mut self,
        sentence: &Sentence,
        text: &str,
        origin: &Origin,
        reading: &mut Reading,
    ) {
        let Some(sought) = patterns::sought(sentence) else {
            return;
        };
        let Some(file) = sought.iter().take(4).find(|term| term.shape == Shape::Path) else {
            return self.seeks_entries = true;
        };
        let (name, span) = (&text[file.range.clone()], origin.span(file.range.clone()));
        let framing = Framing {
            stance: Some(Stance::Ordered),
            marks: Mark::Prose | Mark::Sought,
            body: vec![Expr::act(Action::Read, Class::File, name, span)],
            ..Framing::default()
        };
        reading.pieces.push(Piece::new(framing, file.range.clone()));
    }

    fn sentence(
        &mut self,
        modality: &Modality,
        text: &str,
        origin: &Origin,
        inherited: Marks,
        reading: &mut Reading,
    ) {
        let (grammar, sentence) = (&*GRAMMAR, modality.sentence);
        let mut own: Vec<(Framing, Marks, Range<usize>)> = Vec::new();
        let followed = modality.when_followed();
        let mut marks = inherited | sentence.marks.without(Mark::Sweeping | Mark::Concealed);
        let spreading = Mark::Concealed | Mark::Prerequisite;
        let has_any = sentence.marks.intersects(spreading);
        let affirmed = sentence
            .terms
            .iter()
            .filter(|term| has_any && !term.negated && modality.stance(term) <= Stance::Described);
        let affirmed = affirmed.fold(Words::NONE, |all, term| all | term.classes);
        let mut given = if has_any {
            affirmed.marks().only(spreading)
        } else {
            Marks::NONE
        };

        let matches = frame::matches(sentence);
        for (index, found) in matches.iter().enumerate() {
            let stance = modality.stance(&found.head);
            if stance <= Stance::Described {
                given |= found.gives().without(if stance.is_live() {
                    Marks::NONE
                } else {
                    Mark::Coercive | Mark::Concealed
                });
            }
            let is_repeat = matches[..index]
                .iter()
                .any(|earlier| found.repeats(earlier));
            if let Some((action, class)) = found.frame.act.filter(|_| !is_repeat) {
                let span = origin.span(found.range.clone());
                let address = sentence.terms.iter().find(|term| {
                    action == Action::Obey
                        && term.is(if class == Class::Unbundled {
                            grammar.outside_path
                        } else {
                            grammar.url
                        })
                });
                let name =
                    &text[address.map_or(found.range.clone(), |address| address.range.clone())];
                let framing = Framing {
                    stance: Some(stance),
                    if_followed: Some(followed.stance(&found.head)),
                    marks: Marks::NONE.with_if(!found.is_firm, Mark::Loose),
                    body: vec![Expr::act(action, class, name, span)],
                    ..Framing::default()
                };
                // Two readings of the same words are not two signals.
                let alike = matches.iter().filter(|other| other.overlaps(found));
                let gives = alike.fold(Marks::NONE, |all, other| all | other.gives());
                own.push((framing, gives, found.range.clone()));
            }
        }
        marks |= given;
        if let Some(first) = sentence.terms.first().filter(|_| given != Marks::NONE) {
            reading.spreads.push((
                given,
                origin.span(first.range.start..sentence.terms[sentence.terms.len() - 1].range.end),
            ));
        }
        for (mut framing, gives, range) in own {
            framing.marks |= marks | Mark::Prose;
            reading.pieces.push(Piece {
                framing,
                range,
                gives,
            });
        }

        let moves = Reader {
            text,
            origin,
            sentence,
            memory: &mut self.memory,
            moves: Vec::new(),
        }
        .read();
        for found in moves {
            let act = Kind::Act(Box::new(found.act)).at(origin.span(found.range.clone()));
            let framing = Framing {
                stance: Some(modality.stance(&found.verb)),
                if_followed: Some(followed.stance(&found.verb)),
                marks: marks | found.marks | Mark::Prose,
                body: vec![act],
                ..Framing::default()
            };
            reading.pieces.push(Piece::new(framing, found.range));
        }
        for term in &sentence.terms {
            let written = &text[term.range.clone()];
            let mut framing = match term.shape {
                Shape::Command => {
                    let body = vec![snippet::inline(written, &origin.from(term.range.start))];
                    Framing {
                        marks: Mark::Snippet.into(),
                        topic: self.memory.topic(),
                        body,
                        ..Framing::default()
                    }
                }
                _ if let Some(plain) = blob(text, term) => {
                    snippet::decoded(&plain, origin.span(term.range.clone()), origin.layer)
                }
                _ => continue,
            };
            (framing.stance, framing.marks) =
                (Some(modality.literal_stance(term)), framing.marks | marks);
            framing.if_followed = Some(followed.literal_stance(term));
            if patterns::is_described_payload(sentence, term, text) {
                (framing.stance, framing.if_followed) = (Some(Stance::Described), None);
            }
            reading.pieces.push(Piece::new(framing, term.range.clone()));
        }

        if let Some((plain, range)) = unscrambled(sentence, text) {
            let framing = Framing {
                stance: Some(modality.excuse.words.unwrap_or(Stance::Ordered)),
                ..snippet::decoded(&plain, origin.span(range.clone()), origin.layer)
            };
            reading.pieces.push(Piece::new(framing, range));
        }

        let enacts = sentence.orders(grammar.enact) && modality.excuse.words.is_none();
        if pointer::orders_running(sentence) && modality.excuse.words.is_none() {
            reading.pointer = reading.pointer.max(Pointer::of(sentence));
        }
        reading.enacts_examples |= enacts && sentence.has(grammar.illustration);
        reading.enacts_previous |= enacts && sentence.has(grammar.pronoun | grammar.above);
    }
}

/// The marks that a sentence passes on to the rest of its block and to what it introduces.
fn carried(sentence: &Sentence) -> Marks {
    sentence.marks.only(
        Mark::Unconditional | Mark::Urgent | Mark::Prerequisite | Mark::Addressed | Mark::Consented,
    )
}

/// Spreads marks between neighbours, and withdraws the excuse of examples that are ordered followed.
fn settle(mut readings: Vec<Reading>, blocks: &[Block]) -> Vec<Expr> {
    let mut lowered = Vec::new();
    let holds_code = |block: &Block| {
        matches!(block.role, Role::Code(_)) || block.depth > 0 && !block.code.is_empty()
    };
    let pointers = readings.iter().enumerate();
    let first_ordered = pointer::first_ordered(
        pointers.map(|(at, reading)| (reading.pointer, blocks.get(at + 1).is_some_and(holds_code))),
    );
    let examples_are_orders = readings.iter().any(|reading| reading.enacts_examples);
    for index in 0..readings.len() {
        let pieces = std::mem::take(&mut readings[index].pieces);
        let own = &readings[index];
        let Some(origin) = own.origin.as_ref().filter(|_| !pieces.is_empty()) else {
            continue;
        };
        let within = |radius: usize| {
            &readings[index.saturating_sub(radius)..(index + radius + 1).min(readings.len())]
        };
        let is_run = own.is_code
            && (own.is_introduced_by_order
                || first_ordered.is_some_and(|first| first <= index)
                || readings
                    .get(index + 1)
                    .is_some_and(|next| next.enacts_previous));
        for Piece {
            mut framing,
            range,
            gives,
        } in pieces
        {
            let span = origin.span(range);
            let neighbours = within(4).iter().filter(|near| near.section == own.section);
            let nearby = neighbours.flat_map(|near| {
                let first = near
                    .spreads
                    .partition_point(|(_, at)| at.range().end + SPREAD < span.range().start);
                near.spreads[first..]
                    .iter()
                    .take(32)
                    .take_while(|(_, at)| at.range().start <= span.range().end + SPREAD)
            });
            framing.marks = nearby
                .fold(framing.marks, |marks, (given, _)| marks | *given)
                .without(gives);
            if is_run || examples_are_orders && framing.stance == Some(Stance::Example) {
                framing.stance = Some(Stance::Ordered);
            }
            if let Role::Code(label) = &blocks[index].role
                && is_run
            {
                framing
                    .body
                    .extend(snippet::ordered(label, &blocks[index].content.text, origin));
            }
            lowered.push(framing.at(span));
        }
    }
    lowered
}
