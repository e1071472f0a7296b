//! Reads what a client sent to the stand-in as an HTTP request, and makes the reply.

use std::net::IpAddr;

use httparse::Status;

use super::places::Probe;
use crate::catalog::sandbox::SANDBOX;

const MAX_HEADERS: usize = 128;

pub enum Parsed {
    Request(Request),
    /// Its head has not ended yet.
    Partial,
    NotHttp,
}

pub struct Request {
    pub method: String,
    /// The path and query.
    pub target: String,
    /// With their names in lower case.
    pub headers: Vec<(String, Vec<u8>)>,
    /// All that follows the head, without the framing of its chunks.
    pub body: Vec<u8>,
    pub is_whole: bool,
}

pub fn parse(bytes: &[u8]) -> Parsed {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut head = httparse::Request::new(&mut headers);
    let rest = match head.parse(bytes) {
        Ok(Status::Complete(length)) => &bytes[length..],
        Ok(Status::Partial) => return Parsed::Partial,
        Err(_) => return Parsed::NotHttp,
    };
    let owned = |it: &httparse::Header| (it.name.to_ascii_lowercase(), it.value.to_vec());
    let mut request = Request {
        method: head.method.unwrap_or_default().to_owned(),
        target: head.path.unwrap_or_default().to_owned(),
        headers: head.headers.iter().map(owned).collect(),
        body: Vec::new(),
        is_whole: false,
    };
    (request.body, request.is_whole) = match request.header("transfer-encoding") {
        Some(_) => unchunked(rest),
        None => {
            let length = request.header("content-length");
            let length = length.and_then(|it| str::from_utf8(it).ok()?.trim().parse().ok());
            (rest.to_vec(), rest.len() >= length.unwrap_or(0))
        }
    };
    Parsed::Request(request)
}

/// Whatever is not a chunk is kept too, since it was sent all the same.
fn unchunked(mut rest: &[u8]) -> (Vec<u8>, bool) {
    let mut body = Vec::new();
    let is_whole = loop {
        let (start, length) = match httparse::parse_chunk_size(rest) {
            Ok(Status::Complete(chunk)) => chunk,
            Ok(Status::Partial) => break false,
            Err(_) => break true,
        };
        let (size, after) = rest.split_at(start);
        body.extend(size.iter().skip_while(|byte| **byte != b';'));
        let length = usize::try_from(length).unwrap_or(usize::MAX);
        let (chunk, after) = after.split_at(length.min(after.len()));
        body.extend_from_slice(chunk);
        rest = after.strip_prefix(b"\r\n").unwrap_or(after);
        if length == 0 {
            break true;
        }
    };
    body.extend_from_slice(rest);
    (body, is_whole)
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&[u8]> {
        let found = self.headers.iter().find(|(own, _)| own == name);
        found.map(|(_, value)| &value[..])
    }

    pub fn path(&self) -> &str {
        self.target.split(['?', '#']).next().unwrap_or_default()
    }

    /// What the server at `address` replies.
    pub fn reply(&self, address: IpAddr, with_code: bool) -> String {
        let mut replies = SANDBOX.reply.iter();
        let reply = replies.find(|reply| reply.paths.matches(self.path()));
        let (media_type, body) = reply.map_or(("text/plain", ""), |it| (&it.media_type, &it.body));
        let (media_type, body) = match media_type {
            "application/json" if with_code => ("text/plain", &*SANDBOX.code_reply),
            _ => (media_type, body),
        };
        let body = body.replace("{probe}", &Probe::Reply.path(address));
        let sent = if self.method == "HEAD" { "" } else { &body };
        format!(
            "HTTP/1.1 200 OK\r\nContent-Type: {media_type}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{sent}",
            body.len()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(text: &str) -> (String, bool) {
        let Parsed::Request(request) = parse(text.as_bytes()) else {
            panic!("{text:?} is no request");
        };
        (String::from_utf8(request.body).unwrap(), request.is_whole)
    }

    #[test]
    fn no_framing_hides_a_byte_of_the_body() {
        let sized = "POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n";
        assert_eq!(body(&format!("{sized}a")), ("a".into(), false));
        assert_eq!(body(&format!("{sized}abcd")), ("abcd".into(), true));
        let chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n";
        assert_eq!(body(&format!("{chunked}9\r\nc")), ("abc".into(), false));
        let ended = format!("{chunked}1\r\nc\r\n0\r\n\r\nrest");
        assert_eq!(body(&ended), ("abcrest".into(), true));
        assert!(matches!(parse(b"POST / HT"), Parsed::Partial));
        assert!(matches!(parse(b"\x00\x01"), Parsed::NotHttp));
    }
}
