//! Who may make a request. A web page from elsewhere can neither read nor decide.

use std::net::{IpAddr, SocketAddr};

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};

use super::rejection::Rejection;
use super::{ServeError, Token};

pub struct Access {
    token: Option<Token>,
    is_loopback: bool,
    public_hosts: Vec<Authority>,
}

/// Reads `HOST` or `HOST:PORT`, as a browser's address bar shows it.
pub fn public_host(text: &str) -> Result<Authority, &'static str> {
    authority(text).ok_or("expected HOST or HOST:PORT, as in vet.example.com")
}

fn authority(text: &str) -> Option<Authority> {
    let parsed: Authority = text.parse().ok()?;
    let is_plain = text == parsed.host() || parsed.port().is_some() && !text.contains('@');
    (is_plain && !parsed.host().is_empty()).then_some(parsed)
}

impl Access {
    pub fn new(
        address: SocketAddr,
        public_hosts: Vec<Authority>,
        token: Option<Token>,
    ) -> Result<Self, ServeError> {
        let is_loopback = address.ip().to_canonical().is_loopback();
        if token.is_none() && !is_loopback {
            return Err(ServeError::NoToken(format!("--listen {address}")));
        } else if token.is_none() && !public_hosts.is_empty() {
            return Err(ServeError::NoToken("--public-host".into()));
        }
        Ok(Self {
            token,
            is_loopback,
            public_hosts,
        })
    }

    pub fn check(&self, request: &Request) -> Result<(), Rejection> {
        let forbidden = |why| Err(Rejection::new(StatusCode::FORBIDDEN, why));
        let host = header(request, "host").and_then(authority);
        let Some(host) = host.filter(|host| self.answers_to(host)) else {
            return forbidden(
                "the Host header does not name this server; --public-host adds a name",
            );
        };
        if !self.is_own_origin(request, &host) || is_cross_site(request) {
            return forbidden(
                "a web page from another origin may not use this server; behind a proxy, pass --public-host",
            );
        }
        let is_shown =
            |token: &Token| header(request, "authorization").is_some_and(|it| token.is_in(it));
        // A load balancer's probe has no token, and the answer tells nothing of any skill.
        if request.uri().path() == "/health" || self.token.as_ref().is_none_or(is_shown) {
            return Ok(());
        }
        let why = "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`, or as the password";
        Err(Rejection::new(StatusCode::UNAUTHORIZED, why))
    }

    /// Whoever owns a name can point it at this server, and an address has no owner. Any port
    /// will do, since a tunnel or a container changes it.
    fn answers_to(&self, host: &Authority) -> bool {
        let name = host.host();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        let mut names = self
            .public_hosts
            .iter()
            .map(Authority::host)
            .chain(["localhost"]);
        names.any(|known| known.eq_ignore_ascii_case(name))
            || address
                .is_ok_and(|address| address.to_canonical().is_loopback() || !self.is_loopback)
    }

    /// Here the port counts: another one on the same machine is another program.
    fn is_own_origin(&self, request: &Request, host: &Authority) -> bool {
        header(request, "origin").is_none_or(|origin| {
            let rest = origin
                .strip_prefix("http://")
                .or(origin.strip_prefix("https://"));
            let origin = rest.and_then(authority);
            origin.is_some_and(|origin| origin == *host || self.public_hosts.contains(&origin))
        })
    }
}

/// A browser sends no `Origin` for an image, a script or a frame, but says who asked for it.
/// A link to the dashboard may be followed from anywhere: the page that holds it learns nothing.
fn is_cross_site(request: &Request) -> bool {
    let is_link = request.method() == Method::GET
        && request.uri().path() == "/"
        && header(request, "sec-fetch-dest") == Some("document");
    let site = header(request, "sec-fetch-site");
    !matches!(site, None | Some("same-origin" | "none")) && !is_link
}

/// A header that is doubled or is not ASCII is empty, which passes no check.
fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    let mut values = request.headers().get_all(name).into_iter();
    let first = values.next()?.to_str().ok();
    Some(
        first
            .filter(|_| values.next().is_none())
            .unwrap_or_default(),
    )
}
