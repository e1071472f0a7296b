//! An HTTP client that sends exactly what it is given, as slowly as a test wants.

#![allow(dead_code, reason = "the benchmark uses only a part")]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::Child;
use std::time::Duration;

use serde_json::Value;

#[derive(Clone)]
pub struct Request {
    pub method: &'static str,
    pub target: String,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn new(method: &'static str, target: &str, body: impl Into<Vec<u8>>) -> Self {
        let request = Self {
            method,
            target: target.to_owned(),
            headers: Vec::new(),
            body: body.into(),
        };
        let length = request.body.len().to_string();
        request
            .with("host", "localhost")
            .with("content-length", &length)
    }

    pub fn get(target: &str) -> Self {
        Self::new("GET", target, [])
    }

    pub fn scan(query: &str, archive: impl Into<Vec<u8>>) -> Self {
        Self::new("POST", &format!("/scan?{query}"), archive)
    }

    pub fn decision(decision: &Value) -> Self {
        let request = Self::new("POST", "/decisions", decision.to_string());
        request.with("content-type", "application/json")
    }

    pub fn with(self, name: &str, value: &str) -> Self {
        self.without(name).and(name, value)
    }

    /// Keeps any header of the same name.
    pub fn and(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(own, _)| own != name);
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut head = format!("{} {} HTTP/1.1\r\n", self.method, self.target);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        [head.as_bytes(), b"\r\n", &self.body].concat()
    }
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        let found = headers.find(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, value)| &**value)
    }

    /// The body of a success.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn assert_error(&self, status: u16, cause: &str) {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let is_named = body["error"].as_str().is_some_and(|it| it.contains(cause));
        assert!(
            self.status == status && is_named,
            "not {status} for {cause:?}: {self:?}"
        );
    }
}

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn open(address: SocketAddr) -> io::Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        // So that a server that never answers fails its test.
        stream.set_read_timeout(Some(Duration::from_secs(600)))?;
        Ok(Self(BufReader::new(stream)))
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.get_mut().write_all(bytes)
    }

    pub fn exchange(&mut self, request: &Request) -> io::Result<Response> {
        self.write(&request.bytes())?;
        self.read()
    }

    pub fn read(&mut self) -> io::Result<Response> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if self.0.read_until(b'\n', &mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut parsed = httparse::Response::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let owned =
            |it: &httparse::Header| (it.name.into(), String::from_utf8_lossy(it.value).into());
        let mut response = Response {
            status: parsed.code.unwrap_or_default(),
            headers: parsed.headers.iter().map(owned).collect(),
            body: String::new(),
        };
        let length = response.header("content-length").map_or(Ok(0), str::parse);
        let mut body = vec![0; length.map_err(io::Error::other)?];
        self.0.read_exact(&mut body)?;
        response.body = String::from_utf8(body).map_err(io::Error::other)?;
        Ok(response)
    }
}

/// Waits for the line that a server prints on its piped standard output once it is ready.
pub fn address_of(server: &mut Child) -> io::Result<SocketAddr> {
    let mut line = String::new();
    let output = server.stdout.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
    BufReader::new(output).read_line(&mut line)?;
    let address = line.strip_prefix("listening on http://");
    let address = address.and_then(|rest| rest.trim_end().parse().ok());
    address.ok_or_else(|| io::Error::other(format!("the server did not start: {line:?}")))
}
