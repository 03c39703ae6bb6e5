//! `tuplock serve`.

use std::io::{self, ErrorKind};

use tuplock::Server;

use super::Status;

#[derive(clap::Args)]
pub struct Arguments {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// 0 picks a free port
    #[arg(long, short, default_value_t = 5432)]
    port: u16,
    /// Allow a --host that other machines can reach, although no client is asked for a password
    #[arg(long)]
    trust: bool,
    /// A setting, as in postgresql.conf. May be repeated
    #[arg(short = 'c', value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into())).ok_or("write it as NAME=VALUE")
}

pub fn run(Arguments { host, port, trust, settings }: Arguments) -> Status {
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).with_level(false).init();
    let builder = settings
        .into_iter()
        .fold(Server::builder().host(&host).port(port), |builder, (name, value)| builder.setting(name, value));
    let builder = if trust { builder.trust() } else { builder };
    let Err(error) = builder.start().and_then(serve) else { return Status::AllWell };
    match error.kind() {
        ErrorKind::AddrInUse => eprintln!(
            "error: port {port} on {host} is in use, perhaps by PostgreSQL or another tuplock\n\
             Stop that server, or choose another port: tuplock serve --port {}",
            port.checked_add(1).unwrap_or(5433)
        ),
        ErrorKind::InvalidInput => eprintln!("error: {error}"),
        _ => eprintln!("error: cannot listen on {host}, port {port}: {error}"),
    }
    Status::CouldNotRun
}

fn serve(server: Server) -> io::Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let stop = stop_signal()?;
        let address = server.address();
        let host = if address.ip().is_unspecified() { "localhost".into() } else { address.ip().to_string() };
        println!(
            "tuplock is ready, and keeps its data in memory. Connect with:\n\n    psql -h {host} -p {} -U postgres\n",
            address.port()
        );
        stop.await;
        Ok(())
    })
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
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
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
