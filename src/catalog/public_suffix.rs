//! The Public Suffix List. `psl` compiles it to most of a megabyte of inline code, which every
//! module that called the crate would get a copy of.

/// The part of `host` that its owner registered: `acme.co.uk` in `api.acme.co.uk`.
#[inline(never)]
pub fn domain(host: &str) -> Option<&str> {
    psl::domain_str(host)
}

/// The listed suffix that `host` ends with.
#[inline(never)]
pub fn of(host: &str) -> Option<psl::Suffix<'_>> {
    psl::suffix(host.as_bytes()).filter(psl::Suffix::is_known)
}
