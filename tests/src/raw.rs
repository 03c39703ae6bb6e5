//! A client that writes the protocol's bytes itself, for what a driver will not send or does not show.

use bytes::{Buf, BufMut};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::client::Stage;

pub struct Raw(pub TcpStream);

impl Raw {
    /// Sends the first packet, with these further names and values.
    pub async fn start(stage: &Stage, version: u32, parameters: &str) -> Raw {
        let mut stream = TcpStream::connect(stage.server.address()).await.unwrap();
        let body = format!("user\0postgres\0{parameters}\0");
        stream
            .write_all(&[&(body.len() as u32 + 8).to_be_bytes(), &version.to_be_bytes(), body.as_bytes()].concat())
            .await
            .unwrap();
        Raw(stream)
    }

    pub async fn connect(stage: &Stage) -> Raw {
        let mut raw = Raw::start(stage, 3 << 16, "").await;
        raw.replies().await;
        raw
    }

    pub async fn send(&mut self, kind: u8, body: &[u8]) {
        let mut frame = vec![kind];
        frame.put_u32(body.len() as u32 + 4);
        frame.extend(body);
        self.0.write_all(&frame).await.unwrap();
    }

    pub async fn query(&mut self, sql: &str) -> Vec<String> {
        self.send(b'Q', format!("{sql}\0").as_bytes()).await;
        self.replies().await
    }

    /// Sends Parse, Bind and Execute for an unnamed statement.
    pub async fn extended(&mut self, sql: &str) {
        self.send(b'P', format!("\0{sql}\0\0\0").as_bytes()).await;
        self.send(b'B', &[0; 8]).await;
        self.send(b'E', &[0; 5]).await;
    }

    pub async fn sync(&mut self) -> Vec<String> {
        self.send(b'S', &[]).await;
        self.replies().await
    }

    /// Reads one message, and returns its letter and its body.
    pub async fn message(&mut self) -> Option<(u8, Vec<u8>)> {
        let kind = self.0.read_u8().await.ok()?;
        let mut body = vec![0; self.0.read_u32().await.ok()? as usize - 4];
        self.0.read_exact(&mut body).await.ok()?;
        Some((kind, body))
    }

    /// Reads up to ReadyForQuery or the connection's end. Each reply is its letter, and what a test cares about in it.
    pub async fn replies(&mut self) -> Vec<String> {
        let mut replies = Vec::new();
        while let Some((kind, body)) = self.message().await {
            let text = String::from_utf8_lossy(&body);
            let field = |code| text.split('\0').find_map(|field| field.strip_prefix(code)).unwrap_or_default();
            let shown = match kind {
                b'E' | b'N' => format!("{} {} {}", field('S'), field('C'), field('M')),
                b'C' | b'S' | b'Z' => text.replace('\0', " "),
                b'D' => text.get(6..).unwrap_or_default().into(),
                b'v' => (&body[..]).get_u32().to_string(),
                _ => String::new(),
            };
            replies.push(format!("{} {shown}", kind as char).trim_end().into());
            if kind == b'Z' {
                break;
            }
        }
        replies
    }
}
