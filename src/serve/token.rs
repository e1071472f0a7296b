//! The secret that a client must show.

use std::path::Path;
use std::{env, fs};

use base64::prelude::*;

use super::ServeError;
use crate::audit::TOKEN_VARIABLE;
use crate::model::MIN_TOKEN_BYTES;

/// Kept as a hash, because BLAKE3's are compared in constant time and have one length.
pub struct Token(blake3::Hash);

impl Token {
    /// The one in `file`, or else in the environment. An empty one is a mistake, not the lack of one.
    pub fn read(file: Option<&Path>) -> Result<Option<Self>, ServeError> {
        let (bytes, origin) = match (file, env::var_os(TOKEN_VARIABLE)) {
            (Some(path), _) => {
                let bytes = fs::read(path).map_err(|source| ServeError::TokenFile {
                    path: path.to_owned(),
                    source,
                });
                (bytes?, path.display().to_string())
            }
            (None, Some(value)) => (value.into_encoded_bytes(), TOKEN_VARIABLE.to_owned()),
            (None, None) => return Ok(None),
        };
        let token = bytes.trim_ascii();
        if token.len() < MIN_TOKEN_BYTES || !token.iter().all(u8::is_ascii_graphic) {
            return Err(ServeError::BadToken(origin));
        }
        Ok(Some(Self(blake3::hash(token))))
    }

    /// Whether an `Authorization` header holds it: as a bearer token, or as any user's password.
    pub fn is_in(&self, authorization: &str) -> bool {
        shown_in(authorization).is_some_and(|shown| blake3::hash(&shown) == self.0)
    }
}

fn shown_in(authorization: &str) -> Option<Vec<u8>> {
    let (scheme, value) = authorization.split_once(' ')?;
    match &*scheme.to_ascii_lowercase() {
        "bearer" => Some(value.trim().into()),
        "basic" => {
            let mut pair = BASE64_STANDARD.decode(value.trim()).ok()?;
            let colon = pair.iter().position(|byte| *byte == b':')?;
            Some(pair.split_off(colon + 1))
        }
        _ => None,
    }
}
