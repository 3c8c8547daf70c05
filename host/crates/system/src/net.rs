//! Connects to an address as the server sees it.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use hookproof_model::{Address, View};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use url::Url;

use super::platform;

/// Empty if the name is not known.
pub async fn resolve(address: &Address) -> Vec<SocketAddr> {
    if address.host == "localhost" {
        return vec![(Ipv4Addr::LOCALHOST, address.port).into(), (Ipv6Addr::LOCALHOST, address.port).into()];
    }
    tokio::net::lookup_host((address.host.as_str(), address.port)).await.into_iter().flatten().collect()
}

pub async fn connect(view: &View, address: &Address) -> io::Result<TcpStream> {
    let network = if address.is_loopback() { view.network.as_ref() } else { None };
    let Some(network) = network else {
        return TcpStream::connect((address.host.as_str(), address.port)).await;
    };
    let mut first_error = None;
    for address in resolve(address).await {
        let network = network.clone();
        let socket =
            tokio::task::spawn_blocking(move || platform::socket_in(&network, address.is_ipv6())).await?;
        match async { TcpSocket::from_std_stream(socket?).connect(address).await }.await {
            Ok(stream) => return Ok(stream),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error.unwrap_or_else(|| io::ErrorKind::NotFound.into()))
}

/// For a client that makes its own sockets: a port on this machine's loopback that leads to an address
/// in the sandbox, for one connection. `None` if the address is not in a sandbox.
pub async fn forward(view: &View, address: &Address) -> io::Result<Option<u16>> {
    if view.network.is_none() || !address.is_loopback() {
        return Ok(None);
    }
    let mut inside = connect(view, address).await?;
    let listener = TcpListener::bind((address.host.as_str(), 0)).await?;
    let port = listener.local_addr()?.port();
    tokio::spawn(async move {
        let (mut outside, _) = listener.accept().await?;
        drop(listener);
        tokio::io::copy_bidirectional(&mut inside, &mut outside).await
    });
    Ok(Some(port))
}

/// The same for one HTTP request.
pub async fn reroute(view: &View, mut url: Url) -> io::Result<Url> {
    let address = Address::new(url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0));
    if let Some(port) = forward(view, &address).await? {
        url.set_port(Some(port)).map_err(|()| io::ErrorKind::InvalidInput)?;
    }
    Ok(url)
}
