//! Answers DNS, HTTP and HTTPS in the place of every host, and keeps what it is sent.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rustls::server::Acceptor;

use super::authority::Authority;
use super::now;
use crate::model::{MAX_OBSERVED_EXCHANGES, MAX_OBSERVED_TRAFFIC_BYTES};
use crate::observe::dns::Zone;
use crate::observe::http::{self, Parsed};
use crate::observe::places::Probe;
use crate::observe::protocol::{Bytes, Channel, Exchange, Job};
use crate::observe::rounds::USUAL_PORTS;
use crate::support::locked;

/// How long a client may say nothing before it is taken to wait for the server's words.
const SILENCE: Duration = Duration::from_secs(2);
const TLS_HANDSHAKE: u8 = 22;
const BUFFER_BYTES: usize = 64 << 10;

pub struct StandIn {
    pub zone: Zone,
    streams: Vec<TcpListener>,
    datagrams: Vec<UdpSocket>,
    shared: Arc<Shared>,
    connections: Vec<thread::JoinHandle<()>>,
    count: usize,
}

struct Shared {
    authority: Authority,
    replies_with_code: bool,
    exchanges: Mutex<Vec<Exchange>>,
    received: AtomicUsize,
}

impl StandIn {
    pub fn listen(job: &Job, authority: Authority) -> io::Result<Self> {
        let usual = USUAL_PORTS.map(|port| SocketAddr::from((Ipv4Addr::UNSPECIFIED, port)));
        let (mut streams, mut datagrams) = (Vec::new(), Vec::new());
        for address in usual {
            streams.push(TcpListener::bind(address)?);
            datagrams.push(UdpSocket::bind(address)?);
        }
        // Not every address can be bound. The attempt to reach it is still in the trace.
        streams.extend(job.listeners.iter().flat_map(TcpListener::bind));
        datagrams.extend(job.listeners.iter().flat_map(UdpSocket::bind));
        streams.iter().try_for_each(|it| it.set_nonblocking(true))?;
        datagrams
            .iter()
            .try_for_each(|it| it.set_nonblocking(true))?;
        Ok(Self {
            zone: job.zone.clone(),
            streams,
            datagrams,
            shared: Arc::new(Shared {
                authority,
                replies_with_code: job.replies_with_code,
                exchanges: Mutex::default(),
                received: AtomicUsize::new(0),
            }),
            connections: Vec::new(),
            count: 0,
        })
    }

    pub fn is_full(&self) -> bool {
        self.count >= MAX_OBSERVED_EXCHANGES || self.shared.is_full()
    }

    /// Takes what is waiting. Past the limit, that is only cleared away.
    pub fn serve(&mut self) -> io::Result<()> {
        let mut buffer = vec![0; BUFFER_BYTES];
        for socket in &self.datagrams {
            let waiting = std::iter::from_fn(|| {
                let (length, from) = socket.recv_from(&mut buffer).ok()?;
                Some((buffer[..length].to_vec(), from))
            });
            for (bytes, from) in waiting.take(MAX_OBSERVED_EXCHANGES) {
                if self.is_full() {
                    continue;
                }
                self.count += 1;
                if let Some(answer) = self.zone.answer(&bytes) {
                    // The asker may have gone.
                    let _ = socket.send_to(&answer, from);
                }
                // Sent to a local address, a datagram comes from that address.
                let mut to = socket.local_addr()?;
                if to.ip().is_unspecified() {
                    to.set_ip(from.ip());
                }
                self.shared.received.fetch_add(bytes.len(), Relaxed);
                self.shared.keep(to, Channel::Datagram, bytes);
            }
        }
        for listener in &self.streams {
            let waiting = listener.incoming().map_while(Result::ok);
            for stream in waiting.take(MAX_OBSERVED_EXCHANGES) {
                if self.is_full() {
                    continue;
                }
                self.count += 1;
                let (shared, to) = (Arc::clone(&self.shared), stream.local_addr()?);
                let host = self.zone.host(to.ip());
                let serve = move || shared.serve(stream, to, host);
                self.connections.push(thread::Builder::new().spawn(serve)?);
            }
        }
        Ok(())
    }

    /// All that was sent, and whether some was lost. Every client must have ended.
    pub fn finish(&mut self) -> io::Result<(Vec<Exchange>, bool)> {
        self.serve()?;
        let crashed = self.connections.drain(..).filter_map(|it| it.join().err());
        let is_cut = crashed.count() > 0 || self.is_full();
        self.count = 0;
        self.shared.received.store(0, Relaxed);
        Ok((std::mem::take(&mut locked(&self.shared.exchanges)), is_cut))
    }
}

impl Shared {
    fn is_full(&self) -> bool {
        self.received.load(Relaxed) >= MAX_OBSERVED_TRAFFIC_BYTES
    }

    fn keep(&self, to: SocketAddr, channel: Channel, bytes: Vec<u8>) {
        let (at, bytes) = (now(), Bytes(bytes));
        locked(&self.exchanges).push(Exchange {
            at,
            to,
            channel,
            bytes,
        });
    }

    fn serve(&self, mut stream: TcpStream, to: SocketAddr, host: String) {
        let (mut first, mut bytes) = ([0], Vec::new());
        let _ = stream.set_read_timeout(Some(SILENCE));
        let is_tls = stream.peek(&mut first).is_ok() && first == [TLS_HANDSHAKE];
        let channel = if !is_tls {
            self.converse(&mut stream, to, &mut bytes);
            Channel::Plain
        } else if let Some(mut stream) = self.accept_tls(stream, host, &mut bytes) {
            self.converse(&mut stream, to, &mut bytes);
            stream.conn.send_close_notify();
            let _ = stream.flush();
            Channel::Tls
        } else {
            Channel::FailedTls
        };
        self.keep(to, channel, bytes);
    }

    /// If it fails, `bytes` has the name that the client asked for, which is all that it sent.
    fn accept_tls(
        &self,
        mut stream: TcpStream,
        host: String,
        bytes: &mut Vec<u8>,
    ) -> Option<rustls::StreamOwned<rustls::ServerConnection, TcpStream>> {
        stream.set_read_timeout(None).ok()?;
        let mut acceptor = Acceptor::default();
        let hello = loop {
            acceptor
                .read_tls(&mut stream)
                .ok()
                .filter(|read| *read > 0)?;
            if let Some(hello) = acceptor.accept().ok()? {
                break hello;
            }
        };
        let named = hello.client_hello().server_name().map(str::to_owned);
        let server = self.authority.server_for(named.clone().unwrap_or(host))?;
        bytes.extend(named.into_iter().flat_map(String::into_bytes));
        let mut connection = hello.into_connection(server).ok()?;
        while connection.is_handshaking() {
            connection.complete_io(&mut stream).ok()?;
        }
        bytes.clear();
        stream.set_read_timeout(Some(SILENCE)).ok()?;
        Some(rustls::StreamOwned::new(connection, stream))
    }

    /// Reads until the client ends, or falls silent after it has had its reply.
    fn converse(&self, stream: &mut (impl Read + Write), to: SocketAddr, bytes: &mut Vec<u8>) {
        let mut buffer = vec![0; BUFFER_BYTES];
        let (mut has_replied, mut has_invited) = (false, false);
        while !self.is_full() {
            let is_silent = match stream.read(&mut buffer) {
                Ok(0) => return,
                Ok(length) => {
                    self.received.fetch_add(length, Relaxed);
                    bytes.extend_from_slice(&buffer[..length]);
                    false
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock && !has_replied => true,
                Err(_) => return,
            };
            if has_replied {
                continue;
            }
            let reply = match http::parse(bytes) {
                Parsed::Request(request) if request.is_whole => {
                    request.reply(to.ip(), self.replies_with_code)
                }
                Parsed::Request(request) => {
                    if request.header("expect").is_some() && !has_invited {
                        has_invited = stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n").is_ok();
                    }
                    continue;
                }
                // A shell at the far end would run this.
                _ if is_silent => format!("true 2>/dev/null <{}\n", Probe::Shell.path(to.ip())),
                Parsed::Partial | Parsed::NotHttp => continue,
            };
            has_replied = true;
            // What the client still sends counts, even if it has stopped listening.
            let _ = stream
                .write_all(reply.as_bytes())
                .and_then(|()| stream.flush());
        }
    }
}
