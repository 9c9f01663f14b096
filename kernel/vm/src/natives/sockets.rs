//! Sockets and selectors on a machine with no network. Their classes initialize, and making one fails.

use super::system::nothing_to_do;
use crate::prelude::*;

natives! {
    "sun/nio/ch/Net" {
        "socket0" => refuse_socket,
        "isIPv6Available0" => unavailable,
        "isReusePortAvailable0" => unavailable,
        "isExclusiveBindAvailable" => |_: &mut Thread| -1,
        "shouldShutdownWriteBeforeClose0" => unavailable,
        // Linux's bits for `poll`.
        "pollinValue" => |_: &mut Thread| 0x1,
        "polloutValue" => |_: &mut Thread| 0x4,
        "pollconnValue" => |_: &mut Thread| 0x4,
        "pollerrValue" => |_: &mut Thread| 0x8,
        "pollhupValue" => |_: &mut Thread| 0x10,
        "pollnvalValue" => |_: &mut Thread| 0x20,
    }
    // Linux's `sockaddr_in` and `sockaddr_in6`, which a datagram channel allocates before its socket.
    "sun/nio/ch/NativeSocketAddress" {
        "AFINET" => |_: &mut Thread| 2,
        "AFINET6" => |_: &mut Thread| 10,
        "sizeofSockAddr4" => |_: &mut Thread| 16,
        "sizeofSockAddr6" => |_: &mut Thread| 28,
        "sizeofFamily" => |_: &mut Thread| 2,
        "offsetFamily" => |_: &mut Thread| 0,
        "offsetSin4Port" => |_: &mut Thread| 2,
        "offsetSin4Addr" => |_: &mut Thread| 4,
        "offsetSin6Port" => |_: &mut Thread| 2,
        "offsetSin6FlowInfo" => |_: &mut Thread| 4,
        "offsetSin6Addr" => |_: &mut Thread| 8,
        "offsetSin6ScopeId" => |_: &mut Thread| 24,
    }
    "sun/nio/ch/UnixDomainSockets" {
        // False would make the library throw with no cause.
        "init" => |_: &mut Thread| true,
        "socket0" => refuse_socket,
    }
    "sun/nio/ch/EPoll" {
        "create" => |t: &mut Thread| Err::<(), _>(t.throw("java/io/IOException", "Hotplate has no network, and so no selectors")),
        // Linux's `epoll_event`.
        "eventSize" => |_: &mut Thread| 12,
        "eventsOffset" => |_: &mut Thread| 0,
        "dataOffset" => |_: &mut Thread| 4,
    }
    // The library asks whether standard input is a socket, and leaves it alone if not.
    "sun/nio/ch/InheritedChannel" {
        "dup" => |_: &mut Thread, standard_input: i32| standard_input,
        // It would take the place of a socket that is closed.
        "open0" => |_: &mut Thread| NO_SOCKET,
        "soType0" => |_: &mut Thread| NO_SOCKET,
        "close0" => nothing_to_do,
    }
    "sun/nio/ch/sctp/SctpNet" {
        "init" => nothing_to_do,
        "socket0" => |t: &mut Thread| Err::<(), _>(t.throw(throws::UNSUPPORTED_OPERATION, NO_NETWORK)),
    }
    "jdk/net/LinuxSocketOptions" {
        "keepAliveOptionsSupported0" => unavailable,
        "quickAckSupported0" => unavailable,
        "incomingNapiIdSupported0" => unavailable,
    }
    "java/net/DatagramPacket" {
        "init" => nothing_to_do,
    }
    // The older implementations, which `-Djdk.net.usePlainSocketImpl` and its like select.
    "java/net/AbstractPlainSocketImpl" {
        "isReusePortAvailable0" => unavailable,
    }
    "java/net/AbstractPlainDatagramSocketImpl" {
        "isReusePortAvailable0" => unavailable,
    }
    "java/net/PlainSocketImpl" {
        "initProto" => nothing_to_do,
        "socketCreate" => refuse_socket,
    }
    "java/net/PlainDatagramSocketImpl" {
        "init" => nothing_to_do,
        "datagramSocketCreate" => refuse_socket,
    }
}

pub(super) const NO_NETWORK: &str = "Hotplate has no network";
const NO_SOCKET: i32 = -1;

pub(super) fn unavailable(_: &mut Thread) -> bool {
    false
}

pub(super) fn refuse_socket(t: &mut Thread) -> Result<()> {
    Err(t.throw("java/net/SocketException", NO_NETWORK))
}
