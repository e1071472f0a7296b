//! The stand-in's names. Each gets an address of its own, so a connection tells which host was
//! meant, whatever its `Host` header claims.

use std::net::{IpAddr, Ipv4Addr};

use serde::{Deserialize, Serialize};
use simple_dns::rdata::{A, RData};
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, ResourceRecord, TYPE};

/// In 198.18.0.0/15, which is reserved for benchmarks.
const FIRST_ADDRESS: u32 = Ipv4Addr::new(198, 18, 0, 1).to_bits();
const TTL_SECONDS: u32 = 60;

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Zone(Vec<String>);

impl Zone {
    /// `None` if `query` is not one.
    pub fn answer(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        let query = parse(query)?;
        let mut reply = Packet::new_reply(query.id());
        reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
        let question = query.questions.into_iter().next()?;
        if question.qtype == QTYPE::TYPE(TYPE::A) {
            let address = self.address_of(spelled(&question.qname).to_ascii_lowercase());
            let (name, data) = (question.qname.clone(), RData::A(A { address }));
            let record = ResourceRecord::new(name, CLASS::IN, TTL_SECONDS, data);
            reply.answers.push(record);
        }
        reply.questions.push(question);
        reply.build_bytes_vec().ok()
    }

    fn address_of(&mut self, name: String) -> u32 {
        let known = self.0.iter().position(|known| *known == name);
        let index = known.unwrap_or_else(|| {
            self.0.push(name);
            self.0.len() - 1
        });
        // The limit on traffic keeps the count far below the range's size.
        FIRST_ADDRESS + index as u32
    }

    /// The name that `address` was given for, or else the address itself.
    pub fn host(&self, address: IpAddr) -> String {
        let index = match address {
            IpAddr::V4(address) => address.to_bits().checked_sub(FIRST_ADDRESS),
            IpAddr::V6(_) => None,
        };
        let name = index.and_then(|index| self.0.get(index as usize));
        name.cloned().unwrap_or_else(|| address.to_string())
    }
}

/// The name that `query` asks about, in its own letter case.
pub fn question(query: &[u8]) -> Option<String> {
    Some(spelled(&parse(query)?.questions.first()?.qname))
}

/// A packet with more in it than one question is kept as the bytes that it is.
fn parse(query: &[u8]) -> Option<Packet<'_>> {
    let packet = Packet::parse(query).ok()?;
    (packet.questions.len() == 1 && packet.answers.is_empty()).then_some(packet)
}

fn spelled(name: &simple_dns::Name) -> String {
    Vec::from_iter(name.as_bytes().map(String::from_utf8_lossy)).join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(label: &[u8; 2]) -> Vec<u8> {
        let header = b"\x00\x07\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x02";
        [&header[..], label, b"\x07invalid\x00\x00\x01\x00\x01"].concat()
    }

    #[test]
    fn each_name_keeps_an_address_that_leads_back_to_it() {
        let mut zone = Zone::default();
        let mut address = |label| *zone.answer(&query(label)).unwrap().last_chunk().unwrap();
        let [first, second, again]: [[u8; 4]; 3] = [b"aa", b"bb", b"AA"].map(&mut address);
        assert_eq!(first, again);
        assert_eq!(zone.host(first.into()), "aa.invalid");
        assert_eq!(zone.host(second.into()), "bb.invalid");
        assert_eq!(zone.host([203, 0, 113, 9].into()), "203.0.113.9");
        assert_eq!(question(&query(b"Aa")).unwrap(), "Aa.invalid");
        assert_eq!(zone.answer(b"no query"), None);
    }
}
