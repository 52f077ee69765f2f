//! Real clients against servers on loopback.

mod grpc;
mod hints;
mod http_server;
mod postgres;
mod reqwest_client;

use std::net::SocketAddr;

use tokio::net::TcpSocket;

/// A port that refuses connections. It stays bound, so no other test can start listening on it.
struct ClosedPort {
    address: SocketAddr,
    _socket: TcpSocket,
}

impl ClosedPort {
    fn new() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self {
            address: socket.local_addr().unwrap(),
            _socket: socket,
        }
    }

    fn url(&self) -> String {
        format!("http://{}/", self.address)
    }
}
