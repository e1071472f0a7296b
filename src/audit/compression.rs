//! Compresses short texts as zlib streams with a preset dictionary. A stream names its dictionary
//! and its text by checksums, so a wrong dictionary or a damaged byte is an error.

use zlib_rs::{Deflate, DeflateFlush, Inflate, InflateError, InflateFlush, Status};

use super::error::Trouble;

const LEVEL: i32 = 6;
const WINDOW_BITS: u8 = 15;
/// Less than the window, so that a text which follows its dictionary can refer to all of it.
const DICTIONARY_BYTES: usize = 24 << 10;
/// What a stream may add to its text: a header, the two checksums, and the start of a block.
const FRAME_BYTES: usize = 64;

fn start_of(dictionary: &str) -> &[u8] {
    &dictionary.as_bytes()[..dictionary.len().min(DICTIONARY_BYTES)]
}

pub fn compress(text: &str, dictionary: &str) -> Vec<u8> {
    const SOUND: &str = "a new stream takes any bytes";
    let mut stream = Deflate::new(LEVEL, true, WINDOW_BITS);
    stream.set_dictionary(start_of(dictionary)).expect(SOUND);
    let mut bytes = vec![0; text.len() / 2 + FRAME_BYTES];
    loop {
        let (read, written) = (stream.total_in() as usize, stream.total_out() as usize);
        let (input, output) = (&text.as_bytes()[read..], &mut bytes[written..]);
        let status = stream.compress(input, output, DeflateFlush::Finish);
        if status.expect(SOUND) == Status::StreamEnd {
            bytes.truncate(stream.total_out() as usize);
            return bytes;
        }
        bytes.resize(bytes.len() * 2, 0);
    }
}

pub fn decompress(bytes: &[u8], dictionary: &str) -> Result<String, Trouble> {
    let damaged = |cause: &str| Trouble::Damaged(format!("a stored value cannot be read: {cause}"));
    let mut stream = Inflate::new(true, WINDOW_BITS);
    let mut text = vec![0; bytes.len() * 8 + start_of(dictionary).len()];
    loop {
        let (read, written) = (stream.total_in() as usize, stream.total_out() as usize);
        match stream.decompress(&bytes[read..], &mut text[written..], InflateFlush::NoFlush) {
            Ok(Status::StreamEnd) => break,
            Ok(_) if stream.total_out() as usize == text.len() && !text.is_empty() => {
                text.resize(text.len() * 2, 0);
            }
            Ok(_) => return Err(damaged("it is cut short")),
            Err(InflateError::NeedDict { .. }) => {
                let set = stream.set_dictionary(start_of(dictionary));
                set.map_err(|_| damaged("it was compressed with another dictionary"))?;
            }
            Err(error) => return Err(damaged(error.as_str())),
        }
    }
    text.truncate(stream.total_out() as usize);
    String::from_utf8(text).map_err(|_| damaged("it is not UTF-8"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(hashes: u32) -> String {
        let hash = |number: u32| blake3::hash(&number.to_le_bytes()).to_string();
        (0..hashes).map(hash).collect()
    }

    #[test]
    fn any_text_comes_back() {
        let texts = [String::new(), "é".repeat(1 << 19), noise(2000)];
        for text in &texts {
            for dictionary in &texts {
                let bytes = compress(text, dictionary);
                assert!(decompress(&bytes, dictionary).unwrap() == *text);
            }
        }
    }

    #[test]
    fn what_the_dictionary_holds_is_not_stored_again() {
        assert!(compress(&noise(100), &noise(100)).len() < 200);
    }

    #[test]
    fn damage_and_another_dictionary_are_errors() {
        let mut bytes = compress(&noise(4), "one");
        assert!(decompress(&bytes, "another").is_err());
        for length in 0..bytes.len() {
            assert!(decompress(&bytes[..length], "one").is_err());
            assert!(decompress(&bytes[..length], "").is_err());
        }
        bytes[100] ^= 1;
        assert!(decompress(&bytes, "one").is_err());
    }
}
