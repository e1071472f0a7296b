//! Turns a font's character codes into text, through its `ToUnicode` map.

use encoding_rs::WINDOWS_1252;

use super::syntax::{Lexer, Value};
use crate::model::MAX_PDF_VALUES;

/// Without any ranges, codes are read as Windows-1252.
#[derive(Default)]
pub struct Font {
    /// Sorted by first code.
    ranges: Vec<CodeRange>,
    code_bytes: usize,
}

struct CodeRange {
    first: u32,
    last: u32,
    /// The first code's text. Each later code adds one to its last unit.
    units: Vec<u16>,
}

impl Font {
    pub fn from_character_map(map: &[u8]) -> Self {
        let mut font = Self::default();
        let (mut lexer, mut operands) = (Lexer::new(map), Vec::new());
        while font.ranges.len() < MAX_PDF_VALUES
            && let Some(operator) = lexer.operation(&mut operands)
        {
            match operator.as_str() {
                "endbfchar" => operands
                    .as_chunks()
                    .0
                    .iter()
                    .for_each(|[code, text]| font.add(code, code, text)),
                "endbfrange" => operands
                    .as_chunks()
                    .0
                    .iter()
                    .for_each(|[first, last, text]| font.add(first, last, text)),
                _ => {}
            }
        }
        font.ranges.sort_by_key(|range| range.first);
        font
    }

    fn add(&mut self, first: &Value, last: &Value, texts: &Value) {
        let (Value::String(first), Value::String(last)) = (first, last) else {
            return;
        };
        self.code_bytes = first.len().clamp(1, 4);
        for (code, text) in (code_of(first)..=code_of(last)).zip(texts.items()) {
            if let Value::String(text) = text {
                let last = if matches!(texts, Value::Array(_)) {
                    code
                } else {
                    code_of(last)
                };
                self.ranges.push(CodeRange {
                    first: code,
                    last,
                    units: text.chunks(2).map(|unit| code_of(unit) as u16).collect(),
                });
            }
        }
    }

    /// Stops once `text` is longer than `limit`, as one code may stand for any amount of text.
    pub fn push_text(&self, codes: &[u8], text: &mut String, limit: usize) {
        if self.ranges.is_empty() {
            let decoded = WINDOWS_1252.decode_without_bom_handling(codes).0;
            return text.extend(
                decoded
                    .chars()
                    .filter(|c| !c.is_control() || c.is_whitespace()),
            );
        }
        for code in codes.chunks(self.code_bytes).map(code_of) {
            if text.len() > limit {
                return;
            }
            let below = &self.ranges[..self.ranges.partition_point(|range| range.first <= code)];
            match below.last().filter(|range| code <= range.last) {
                Some(CodeRange { first, units, .. }) => {
                    let step = |index| {
                        if index + 1 == units.len() {
                            (code - first) as u16
                        } else {
                            0
                        }
                    };
                    let units = units
                        .iter()
                        .enumerate()
                        .map(|(index, unit)| unit.wrapping_add(step(index)));
                    text.extend(char::decode_utf16(units).flatten());
                }
                None => text.extend(char::from_u32(code).filter(|c| matches!(c, ' '..='~'))),
            }
        }
    }
}

fn code_of(bytes: &[u8]) -> u32 {
    bytes
        .iter()
        .fold(0, |code, byte| code << 8 | u32::from(*byte))
}
