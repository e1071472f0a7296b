//! CSV, as people and spreadsheets save it.

pub const SEPARATORS: [u8; 4] = *b",;\t|";

pub fn records(text: &str, separator: u8) -> csv::StringRecordsIntoIter<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .trim(csv::Trim::All)
        .flexible(true)
        .from_reader(text.as_bytes())
        .into_records()
}

/// The line of a record, whose position is that of the blank lines before it.
pub fn line_at(text: &str, position: Option<&csv::Position>) -> u64 {
    position.map_or(1, |at| {
        let rest = text.bytes().skip(at.byte() as usize);
        at.line() + rest.take_while(|byte| *byte == b'\n').count() as u64
    })
}
