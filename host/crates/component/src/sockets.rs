//! Holds WASI's sockets to the `tcp` grant, in place of two of wasmtime's own functions.

use std::net::SocketAddr;

use hookproof_model::Address;
use hookproof_system::net;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::p2::SocketResult;
use wasmtime_wasi::p2::bindings::sockets::ip_name_lookup::Host as _;
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpSocketAddress, Network};
use wasmtime_wasi::p2::bindings::sockets::tcp::{HostTcpSocket, TcpSocket};
use wasmtime_wasi::sockets::WasiSocketsView;

use super::grants::denied;
use super::guest::Guest;

/// That of the WASI which wasmtime links.
const VERSION: &str = "0.2.12";

pub fn add_to_linker(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    linker.instance(&format!("wasi:sockets/tcp@{VERSION}"))?.func_wrap_async(
        "[method]tcp-socket.start-connect",
        |mut store, (socket, network, address): (Resource<TcpSocket>, Resource<Network>, IpSocketAddress)| {
            Box::new(async move {
                let guest = store.data_mut();
                let address = guest.permit(address.into()).await;
                for_the_guest(
                    address
                        .and_then(|address| guest.sockets().start_connect(socket, network, address.into())),
                )
            })
        },
    )?;
    linker.instance(&format!("wasi:sockets/ip-name-lookup@{VERSION}"))?.func_wrap(
        "resolve-addresses",
        |mut store, (network, name): (Resource<Network>, String)| {
            let guest = store.data_mut();
            let host = Address::new(&name, 0).host;
            // A question to the name server could carry data out.
            if guest.granted().iter().all(|granted| granted.host != host) {
                guest.wasi().refuse(&denied(
                    &format!("a connection to {name}"),
                    "tcp",
                    &format!("{name}:PORT"),
                ));
                return for_the_guest(Err(ErrorCode::AccessDenied.into()));
            }
            for_the_guest(guest.sockets().resolve_addresses(network, name))
        },
    )
}

fn for_the_guest<T>(result: SocketResult<T>) -> wasmtime::Result<(Result<T, ErrorCode>,)> {
    Ok((match result {
        Ok(value) => Ok(value),
        Err(error) => Err(error.downcast()?),
    },))
}

impl Guest {
    fn granted(&self) -> Vec<Address> {
        self.component.grants.tcp.iter().filter_map(|granted| Address::parse(granted)).collect()
    }

    /// Returns where to connect in its place, which differs for an address in the sandbox.
    async fn permit(&mut self, mut address: SocketAddr) -> SocketResult<SocketAddr> {
        let named = Address::from(address);
        let view = self.access.view.clone();
        let granted = futures::future::join_all(self.granted().iter().map(net::resolve)).await;
        if !granted.into_iter().flatten().any(|granted| Address::from(granted) == named) {
            self.wasi().refuse(&denied(&format!("a connection to {named}"), "tcp", &named.to_string()));
            return Err(ErrorCode::AccessDenied.into());
        }
        address.set_port(net::forward(&view, &named).await?.unwrap_or(named.port));
        self.wasi().allowed.lock().insert(address);
        Ok(address)
    }
}
