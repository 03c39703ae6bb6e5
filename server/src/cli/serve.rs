//! `tuplock serve`.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use futures_util::future::OptionFuture;
use futures_util::{Stream, StreamExt, stream};
use tokio::net::TcpListener;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tuplock::{Builder, Server};
use tuplock_page::PageSource;

use super::{ExitStatus, ServerOptions};

#[derive(clap::Args)]
pub struct Arguments {
    /// The address to listen on. One that other machines can reach needs a password or --trust
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// 0 picks a free port
    #[arg(long, short, default_value_t = 5432)]
    port: u16,
    /// Show who blocks whom on a live page, at this port of 127.0.0.1. 0 picks a free one
    #[arg(long, value_name = "PORT")]
    web: Option<u16>,
    /// Keep the data in this folder, and not only in memory [default: $TUPLOCK_DATA_DIR]
    #[arg(long, short = 'D', value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Also listen on a Unix socket in this folder
    #[arg(long, value_name = "DIR")]
    socket_dir: Option<PathBuf>,
    /// The first superuser [default: $POSTGRES_USER, or postgres]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// A database to create at the first start [default: $POSTGRES_DB, or the user's name]
    #[arg(long, value_name = "NAME")]
    database: Option<String>,
    /// Its first line is the first superuser's password, and every client is then asked for one
    /// [default: $POSTGRES_PASSWORD_FILE, or the password in $POSTGRES_PASSWORD]
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
    /// Ask nobody for a password, whatever the host is
    #[arg(long)]
    trust: bool,
    /// Offer TLS, with this PEM certificate and its chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A psql script, or a folder of .sql files, to run at the first start. May be repeated
    #[arg(long, value_name = "PATH")]
    init: Vec<PathBuf>,
    #[command(flatten)]
    shape: ServerOptions,
    /// The command of a container that was written for the `postgres` image begins with this word
    #[arg(hide = true, value_name = "postgres", value_parser = ["postgres"])]
    _program: Option<String>,
}

pub fn run(mut arguments: Arguments) -> ExitStatus {
    log_to_stderr();
    // Each connection is a file, and the usual soft limit is 1,024.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let (host, port, web) = (arguments.host.clone(), arguments.port, arguments.web);
    arguments.data_dir =
        arguments.data_dir.or(env::var_os("TUPLOCK_DATA_DIR").filter(|it| !it.is_empty()).map(PathBuf::from));
    let place = arguments.data_dir.as_ref().map_or("memory".into(), |folder| folder.display().to_string());
    let Err(error) = arguments.builder().and_then(|builder| serve(builder, &place, web)) else {
        return ExitStatus::AllWell;
    };
    match error.kind() {
        ErrorKind::AddrInUse => eprintln!(
            "error: port {port} on {host} is in use, perhaps by PostgreSQL or another tuplock\n\
             Stop that server, or choose another port: tuplock serve --port {}",
            port.checked_add(1).unwrap_or(5433)
        ),
        ErrorKind::InvalidInput | ErrorKind::Other => eprintln!("error: {error}"),
        _ => eprintln!("error: cannot listen on {host}, port {port}: {error}"),
    }
    ExitStatus::CouldNotRun
}

/// The server's settings decide what is logged and how a line begins, so this adds nothing to its entries.
fn log_to_stderr() {
    let message_alone = tracing_subscriber::fmt::format::debug_fn(|output, field, value| {
        if field.name() == "message" { write!(output, "{value:?}") } else { Ok(()) }
    });
    let format = tracing_subscriber::fmt().without_time().with_target(false).with_level(false);
    let format = format.fmt_fields(message_alone).with_max_level(Level::DEBUG).with_writer(io::stderr);
    format.finish().with(Targets::new().with_target("tuplock", Level::DEBUG)).init();
}

impl Arguments {
    fn builder(self) -> io::Result<Builder> {
        let trusts = match variable("POSTGRES_HOST_AUTH_METHOD")?.as_deref() {
            // With `md5`, PostgreSQL too uses SCRAM for a password that is stored for SCRAM.
            None | Some("scram-sha-256" | "md5") => self.trust,
            Some("trust") => true,
            Some(_) => return Err(io::Error::other("POSTGRES_HOST_AUTH_METHOD must be scram-sha-256 or trust")),
        };
        let password = match self.password_file {
            Some(file) => Some(first_line(&file)?),
            None => variable("POSTGRES_PASSWORD")?,
        };
        let mut builder = Server::builder().host(self.host).port(self.port).segments(self.shape.segments.unwrap_or(0));
        builder = self.shape.locale.iter().fold(builder, Builder::locale);
        builder = self.data_dir.into_iter().fold(builder, Builder::data_dir);
        builder = self.socket_dir.into_iter().fold(builder, Builder::socket_dir);
        builder = self.user.or(variable("POSTGRES_USER")?).into_iter().fold(builder, Builder::user);
        builder = self.database.or(variable("POSTGRES_DB")?).into_iter().fold(builder, Builder::database);
        builder = password.into_iter().fold(builder, Builder::password);
        builder = self.init.into_iter().fold(builder, Builder::init);
        builder = self.shape.statistics.into_iter().fold(builder, Builder::statistics);
        builder = self.tls_cert.zip(self.tls_key).into_iter().fold(builder, |it, (cert, key)| it.tls(cert, key));
        builder = self.shape.settings.into_iter().fold(builder, |it, (name, value)| it.setting(name, value));
        Ok(if trusts { builder.trust() } else { builder })
    }
}

/// Reads a variable as the `postgres` image does: an empty one is not set, and `NAME_FILE` names a file with the value.
fn variable(name: &str) -> io::Result<Option<String>> {
    let read = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
    match (read(name), read(&format!("{name}_FILE"))) {
        (Some(_), Some(_)) => Err(io::Error::other(format!("both {name} and {name}_FILE are set"))),
        (Some(value), _) => value.into_string().map(Some).map_err(|_| io::Error::other(format!("{name} is not UTF-8"))),
        (None, file) => file.map(|file| first_line(file.as_ref())).transpose(),
    }
}

fn first_line(file: &Path) -> io::Result<String> {
    let bad = |cause: &dyn std::fmt::Display| io::Error::other(format!("{}: {cause}", file.display()));
    let text = fs::read_to_string(file).map_err(|error| bad(&error))?;
    match text.trim_start_matches('\u{feff}').lines().next() {
        None | Some("") => Err(bad(&"its first line is empty")),
        Some(line) if line.contains('\0') => Err(bad(&"it has zero bytes, as UTF-16 does; save it as UTF-8")),
        Some(line) => Ok(line.into()),
    }
}

/// `place` is where the data is kept.
fn serve(builder: Builder, place: &str, web: Option<u16>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let mut stop = std::pin::pin!(stop_signal()?);
        let mut reloads = std::pin::pin!(reload_signals()?);
        let page = OptionFuture::from(web.map(listen_for_page)).await.transpose()?;
        // The start can take long, and a signal must be heard meanwhile.
        let (started, start) = tokio::sync::oneshot::channel();
        let thread = std::thread::Builder::new().stack_size(tuplock_session::STACK_SIZE);
        thread.spawn(move || drop(started.send(builder.start())))?;
        let server = tokio::select! {
            server = start => server.map_err(|_| io::Error::other("an internal error stopped the start"))??,
            () = &mut stop => return Err(io::Error::other("stopped before the server was ready")),
        };
        announce(&server, place);
        let page = async {
            let Some((listener, address)) = page else { return std::future::pending().await };
            println!("See who blocks whom at {address}\n");
            tuplock_page::serve(listener, vec![PageSource::new("", &server.url())]).await
        };
        let reload = async {
            while reloads.next().await.is_some() {
                server.reload();
            }
        };
        tokio::select! {
            () = stop => {}
            () = reload => {}
            _ = server.failure() => {}
            () = page => {}
        }
        server.stop()
    })
}

/// Also returns the page's address.
pub async fn listen_for_page(port: u16) -> io::Result<(TcpListener, String)> {
    let refused = |error| format!("cannot serve the page on port {port}: {error}\nChoose another with --web");
    let listener = TcpListener::bind(("127.0.0.1", port)).await.map_err(|error| io::Error::other(refused(error)))?;
    let address = format!("http://{}/", listener.local_addr()?);
    Ok((listener, address))
}

fn announce(server: &Server, place: &str) {
    let (url, address) = (server.url(), server.address());
    let mut psql = format!("psql {url}");
    if url == format!("postgresql://postgres@{address}/postgres") {
        psql = format!("psql -h {} -p {} -U postgres\n    {url}", address.ip(), address.port());
    }
    println!("tuplock is ready, and keeps its data in {place}. Connect with:\n\n    {psql}\n");
}

#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

#[cfg(unix)]
fn reload_signals() -> io::Result<impl Stream<Item = ()>> {
    let mut hangup = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?;
    Ok(stream::poll_fn(move |context| hangup.poll_recv(context)))
}

#[cfg(not(unix))]
fn reload_signals() -> io::Result<impl Stream<Item = ()>> {
    Ok(stream::pending())
}
