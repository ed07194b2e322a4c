//! Tells which processes are connected to each other, by TCP or by a Unix socket.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;

use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};
use sysinfo::Pid;

/// A socket, by the number of its inode.
type Socket = u32;

/// Whether any of the clients holds the other end of one of the server's sockets.
pub fn is_connected(server: Pid, clients: impl Iterator<Item = Pid>) -> io::Result<bool> {
    let theirs: HashSet<Socket> = clients.flat_map(sockets_of).collect();
    if theirs.is_empty() {
        return Ok(false);
    }
    let own: HashSet<Socket> = sockets_of(server).collect();
    let joins = |(one, other): &(Socket, Socket)| own.contains(one) && theirs.contains(other);
    Ok(tcp_pairs().iter().any(joins) || unix_pairs()?.iter().any(joins))
}

fn sockets_of(pid: Pid) -> impl Iterator<Item = Socket> {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    files.filter_map(|file| {
        let target = fs::read_link(file.path()).ok()?;
        target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
    })
}

/// Each connection whose two ends are on this machine, in both directions.
fn tcp_pairs() -> Vec<(Socket, Socket)> {
    /// The last four bytes of an address and its port, in hexadecimal. An IPv4 address that is mapped
    /// to IPv6 ends as it does unmapped.
    fn end(address: &str) -> Option<&str> {
        address.get(address.len().checked_sub("0100007F:1F90".len())?..)
    }
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(fs::read_to_string);
    let mut sockets = HashMap::new();
    for line in tables.iter().flatten().flat_map(|table| table.lines()) {
        if let [_, local, remote, _, _, _, _, _, _, inode, ..] =
            line.split_whitespace().collect::<Vec<_>>()[..]
            && let (Some(local), Some(remote), Ok(inode)) = (end(local), end(remote), inode.parse())
        {
            sockets.insert((local, remote), inode);
        }
    }
    let pair = |(&(local, remote), &inode)| Some((inode, *sockets.get(&(remote, local))?));
    sockets.iter().filter_map(pair).collect()
}

/// `/proc` does not show a Unix socket's peer, so the kernel is asked as sock_diag(7) describes.
fn unix_pairs() -> io::Result<Vec<(Socket, Socket)>> {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const REQUEST_AND_DUMP: u16 = 0x301;
    const NLMSG_DONE: u16 = 3;
    const AF_UNIX: u8 = 1;
    const ESTABLISHED: u32 = 1 << 1;
    const UDIAG_SHOW_PEER: u32 = 4;
    const UNIX_DIAG_PEER: u16 = 2;
    /// The lengths of `nlmsghdr`, and of that with `unix_diag_msg`.
    const HEADER: usize = 16;
    const MESSAGE: usize = 32;

    let request = [
        &40_u32.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &REQUEST_AND_DUMP.to_ne_bytes(),
        &[0; 8],
        &[AF_UNIX, 0, 0, 0],
        &ESTABLISHED.to_ne_bytes(),
        &[0; 4],
        &UDIAG_SHOW_PEER.to_ne_bytes(),
        &[0; 8],
    ];
    let (family, protocol) = (AddressFamily::NETLINK, Some(netlink::SOCK_DIAG));
    let kernel = rustix::net::socket_with(family, SocketType::RAW, SocketFlags::CLOEXEC, protocol)?;
    rustix::net::send(&kernel, &request.concat(), SendFlags::empty())?;

    let (mut pairs, mut buffer) = (Vec::new(), vec![0; 1 << 16]);
    loop {
        let (length, _) = rustix::net::recv(&kernel, &mut buffer[..], RecvFlags::empty())?;
        let mut rest = &buffer[..length];
        while let Some(length) = field(rest, 0).map(u32::from_ne_bytes) {
            let message = rest.get(..length as usize).ok_or(io::ErrorKind::InvalidData)?;
            match field(message, 4).map(u16::from_ne_bytes) {
                Some(SOCK_DIAG_BY_FAMILY) => {}
                Some(NLMSG_DONE) => return Ok(pairs),
                _ => return Err(io::ErrorKind::Unsupported.into()),
            }
            // Of the attributes that were asked for, the peer comes first.
            if field(message, MESSAGE + 2).map(u16::from_ne_bytes) == Some(UNIX_DIAG_PEER) {
                let inode = |offset| field(message, offset).map(u32::from_ne_bytes);
                pairs.extend(inode(HEADER + 4).zip(inode(MESSAGE + 4)));
            }
            rest = rest.get(message.len().next_multiple_of(4)..).unwrap_or_default();
        }
    }
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn only_the_holder_of_the_other_end_is_connected() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let tcp = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let unix = UnixStream::pair().unwrap();
        let ends: [OwnedFd; 4] =
            [tcp.into(), listener.accept().unwrap().0.into(), unix.0.into(), unix.1.into()];
        let holders = ends.map(|end| {
            let mut command = Command::new("sleep");
            command.arg("60").stdin(end).stdout(Stdio::null()).stderr(Stdio::null());
            command.spawn().unwrap()
        });
        let pid = |index: usize| Pid::from_u32(holders[index].id());
        let peers = [0, 1, 2, 3].map(|server| {
            let is_peer = |&it: &usize| is_connected(pid(server), [pid(it)].into_iter()).unwrap();
            (0..4).filter(is_peer).collect::<Vec<_>>()
        });
        for mut holder in holders {
            holder.kill().unwrap();
            holder.wait().unwrap();
        }
        assert_eq!(peers, [[1], [0], [3], [2]]);
    }
}
