//! The sockets on which clients arrive.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;

use futures_util::stream::{self, LocalBoxStream, StreamExt};
use socket2::SockRef;

use crate::wire::Transport;

/// How many clients may have connected and not been accepted. The system may allow fewer.
const BACKLOG: i32 = 8192;

/// The addresses of the server and of the client.
type Ends = [SocketAddr; 2];

pub enum Listener {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(unix::Listener),
}

/// A client's socket, which belongs to no thread yet.
pub enum Accepted {
    Tcp(TcpStream, SocketAddr),
    #[cfg(unix)]
    Unix(std::os::unix::net::UnixStream),
}

impl Listener {
    /// Also returns the address that the listener got.
    pub fn tcp(addresses: &[SocketAddr]) -> io::Result<(Listener, SocketAddr)> {
        let listener = TcpListener::bind(addresses)?;
        listener.set_nonblocking(true)?;
        SockRef::from(&listener).listen(BACKLOG)?;
        let address = listener.local_addr()?;
        Ok((Listener::Tcp(listener), address))
    }

    /// Listens under the name that PostgreSQL's clients look for.
    pub fn unix(folder: &Path, port: u16) -> io::Result<Listener> {
        let path = folder.join(format!(".s.PGSQL.{port}"));
        #[cfg(unix)]
        let listener = unix::Listener::bind(&path).map(Listener::Unix);
        #[cfg(not(unix))]
        let listener = Err(io::Error::from(io::ErrorKind::Unsupported));
        listener.map_err(|error| crate::invalid(format_args!("cannot make the socket {}: {error}", path.display())))
    }

    pub fn clients(&self) -> io::Result<LocalBoxStream<'static, io::Result<Accepted>>> {
        Ok(match self {
            Listener::Tcp(listener) => {
                let listener = tokio::net::TcpListener::from_std(listener.try_clone()?)?;
                let accepted = |(socket, peer): (tokio::net::TcpStream, _)| Ok(Accepted::Tcp(socket.into_std()?, peer));
                stream::poll_fn(move |cx| listener.poll_accept(cx).map(|it| Some(it.and_then(accepted)))).boxed_local()
            }
            #[cfg(unix)]
            Listener::Unix(listener) => {
                let listener = tokio::net::UnixListener::from_std(listener.socket.try_clone()?)?;
                let accepted = |(socket, _): (tokio::net::UnixStream, _)| socket.into_std().map(Accepted::Unix);
                stream::poll_fn(move |cx| listener.poll_accept(cx).map(|it| Some(it.and_then(accepted)))).boxed_local()
            }
        })
    }
}

impl Accepted {
    /// Moves the socket to the calling thread. Also returns its two addresses, which a Unix socket does not have.
    pub fn adopt(self) -> io::Result<(Box<dyn Transport>, Option<Ends>)> {
        match self {
            Accepted::Tcp(socket, peer) => {
                socket.set_nodelay(true)?;
                // Without keepalives, a client whose machine has vanished would keep its locks for ever.
                SockRef::from(&socket).set_keepalive(true)?;
                let ends = [socket.local_addr()?, peer];
                Ok((Box::new(tokio::net::TcpStream::from_std(socket)?), Some(ends)))
            }
            #[cfg(unix)]
            Accepted::Unix(socket) => Ok((Box::new(tokio::net::UnixStream::from_std(socket)?), None)),
        }
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, Permissions};
    use std::io::{self, ErrorKind};
    use std::os::unix::fs::{FileTypeExt, PermissionsExt};
    use std::os::unix::net::{UnixListener, UnixStream};
    use std::path::{Path, PathBuf};

    /// Dropping the listener removes its file.
    pub struct Listener {
        pub socket: UnixListener,
        path: PathBuf,
    }

    impl Listener {
        pub fn bind(path: &Path) -> io::Result<Listener> {
            let is_left_over = fs::symlink_metadata(path).is_ok_and(|it| it.file_type().is_socket())
                && UnixStream::connect(path).is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused);
            if is_left_over {
                fs::remove_file(path)?;
            }
            let listener = Listener { path: std::path::absolute(path)?, socket: UnixListener::bind(path)? };
            listener.socket.set_nonblocking(true)?;
            // As on PostgreSQL, the folder's permissions decide who can reach it.
            fs::set_permissions(path, Permissions::from_mode(0o777))?;
            Ok(listener)
        }
    }

    impl Drop for Listener {
        fn drop(&mut self) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
