//! Makes every address one of the sandbox's own, so that whatever is sent reaches the stand-in.
//! The namespace has only a loopback device, and so no route out.

use std::fs::{self, File};
use std::io::{self, Read, Write};

use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};

const LOOPBACK: u32 = 1;
/// Without an address beside 127.0.0.1, the C library takes the machine to be offline.
const OWN_ADDRESS: [u8; 4] = [10, 0, 2, 15];
const HEADER_BYTES: usize = 16;

pub fn make_every_address_local() -> io::Result<()> {
    let socket = socket_with(
        AddressFamily::NETLINK,
        SocketType::RAW,
        SocketFlags::CLOEXEC,
        None,
    )?;
    let mut socket = File::from(socket);
    // ip address add 10.0.2.15/32 dev lo
    let device = [[libc::AF_INET as u8, 32, 0, 0], LOOPBACK.to_ne_bytes()].concat();
    let address = [device, attribute(libc::IFA_LOCAL, OWN_ADDRESS)].concat();
    request(&mut socket, libc::RTM_NEWADDR, &address)?;
    request(&mut socket, libc::RTM_NEWROUTE, &route(libc::AF_INET))?;
    // A kernel may lack IPv6. The trace shows the attempt all the same.
    let _ = request(&mut socket, libc::RTM_NEWROUTE, &route(libc::AF_INET6))
        // Unlike in IPv4, a local route is not enough to listen on an address.
        .and_then(|()| fs::write("/proc/sys/net/ipv6/ip_nonlocal_bind", "1"));
    Ok(())
}

/// ip route add local default dev lo
fn route(family: i32) -> Vec<u8> {
    let kind = [
        libc::RT_TABLE_LOCAL,
        libc::RTPROT_BOOT,
        libc::RT_SCOPE_HOST,
        libc::RTN_LOCAL,
    ];
    let route = [[family as u8, 0, 0, 0], kind, [0; 4]].concat();
    [route, attribute(libc::RTA_OIF, LOOPBACK.to_ne_bytes())].concat()
}

fn attribute(kind: u16, value: [u8; 4]) -> Vec<u8> {
    [&8u16.to_ne_bytes()[..], &kind.to_ne_bytes(), &value].concat()
}

fn request(socket: &mut File, kind: u16, body: &[u8]) -> io::Result<()> {
    let length = ((HEADER_BYTES + body.len()) as u32).to_ne_bytes();
    let flags = (libc::NLM_F_REQUEST | libc::NLM_F_ACK | libc::NLM_F_CREATE) as u16;
    let (kind, flags) = (kind.to_ne_bytes(), flags.to_ne_bytes());
    socket.write_all(&[&length[..], &kind, &flags, &[0; 8], body].concat())?;
    let mut reply = [0; HEADER_BYTES + 4];
    socket.read_exact(&mut reply)?;
    let [.., a, b, c, d] = reply;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}
