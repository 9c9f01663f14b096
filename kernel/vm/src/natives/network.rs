//! Addresses and host names on a machine with no network: it has no interface, and knows only itself by name.

use super::{
    sockets::{NO_NETWORK, refuse_socket, unavailable},
    system::nothing_to_do,
};
use crate::prelude::*;
use core::net::Ipv4Addr;

natives! {
    "java/net/InetAddress" {
        "init" => nothing_to_do,
    }
    "java/net/Inet4Address" {
        "init" => nothing_to_do,
    }
    "java/net/Inet6Address" {
        "init" => nothing_to_do,
    }
    "java/net/InetAddressImplFactory" {
        "isIPv6Supported" => unavailable,
    }
    "java/net/Inet4AddressImpl" {
        "getLocalHostName" => |t: &mut Thread| t.new_string(OWN_NAME),
        "lookupAllHostAddr" => addresses_of,
        "getHostByAddr" => name_of,
        "isReachable0" => refuse_socket,
    }
    "sun/net/spi/DefaultProxySelector" {
        // Whether the system has proxy settings.
        "init" => unavailable,
    }
    "sun/net/dns/ResolverConfigurationImpl" {
        "fallbackDomain0" => |_: &mut Thread| Value::NULL,
    }
    // For -1 the library takes Linux's usual range of ephemeral ports.
    "sun/net/PortConfig" {
        "getLower0" => |_: &mut Thread| -1,
        "getUpper0" => |_: &mut Thread| -1,
    }
    "java/net/NetworkInterface" {
        "init" => nothing_to_do,
        "getAll" => no_interface,
        "getByName0" => no_interface,
        "getByIndex0" => no_interface,
        "getByInetAddress0" => no_interface,
        "boundInetAddress0" => unavailable,
    }
}

const OWN_NAME: &str = "localhost";
const UNKNOWN_HOST: &str = "java/net/UnknownHostException";

fn no_interface(_: &mut Thread) -> Option<Obj> {
    None
}

fn addresses_of(t: &mut Thread, _: Obj, name: Obj) -> Result<Obj> {
    let text = name.to_text(t);
    if !text.eq_ignore_ascii_case(OWN_NAME) {
        return Err(t.throw(UNKNOWN_HOST, format_args!("{text}: {NO_NETWORK}")));
    }
    let class = t.boot_class("java/net/InetAddress")?;
    t.new_object_array(class, [Ipv4Addr::LOCALHOST.to_bits() as i32], |t, address| {
        t.construct("java/net/Inet4Address", "(Ljava/lang/String;I)V", &[name.into(), address.into()])
    })
}

fn name_of(t: &mut Thread, _: Obj, address: Obj) -> Result<Obj> {
    if address.elements::<u8>(t) != Ipv4Addr::LOCALHOST.octets() {
        return Err(t.throw_without_message(UNKNOWN_HOST));
    }
    t.new_string(OWN_NAME)
}
