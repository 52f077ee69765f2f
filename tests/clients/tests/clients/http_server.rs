//! An HTTP/1.1 server that follows a script, down to the byte.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

/// What the server does once it has read a whole request.
#[derive(Clone)]
pub enum Reply {
    /// Sends these bytes and closes the connection.
    Close(String),
    /// Sends these bytes and keeps the connection open for ever.
    Hang(String),
}

pub fn reply(status: u16, headers: &[&str], body: &str) -> Reply {
    let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
    let length = body.len();
    Reply::Close(format!(
        "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
    ))
}

pub fn ok() -> Reply {
    reply(200, &[], "done")
}

pub struct Server {
    pub url: String,
    methods: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Gives the replies in order, and repeats the last.
    pub async fn start(script: impl Into<Vec<Reply>>) -> Self {
        let script = script.into();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let methods = Arc::<Mutex<Vec<String>>>::default();
        let seen = Arc::clone(&methods);
        tokio::spawn(async move {
            for turn in 0.. {
                let (stream, _) = listener.accept().await.unwrap();
                let reply = script[turn.min(script.len() - 1)].clone();
                tokio::spawn(answer(stream, reply, Arc::clone(&seen)));
            }
        });
        Self { url, methods }
    }

    /// The method of each request that arrived whole.
    pub fn requests(&self) -> Vec<String> {
        self.methods.lock().unwrap().clone()
    }
}

async fn answer(
    stream: TcpStream,
    reply: Reply,
    seen: Arc<Mutex<Vec<String>>>,
) -> std::io::Result<()> {
    let mut stream = BufReader::new(stream);
    let mut head = String::new();
    while stream.read_line(&mut head).await? > "\r\n".len() {}
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    stream
        .read_exact(&mut vec![
            0;
            length.map_or(0, |length| length.parse().unwrap())
        ])
        .await?;
    seen.lock()
        .unwrap()
        .extend(head.split_whitespace().next().map(str::to_owned));

    let (Reply::Close(bytes) | Reply::Hang(bytes)) = &reply;
    stream.write_all(bytes.as_bytes()).await?;
    if let Reply::Hang(_) = reply {
        std::future::pending().await
    }
    Ok(())
}
