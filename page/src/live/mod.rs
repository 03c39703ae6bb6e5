//! The live page, over HTTP. Its script only fetches the page again and puts in what has changed.

mod blocking;
mod read;
mod rows;
mod timeline;
mod view;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;

pub use read::{APPLICATION, PageSource};
use read::{Credentials, ReadError};
use view::Route;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const TEXT: &str = "text/plain; charset=utf-8";

/// Serves the page for ever, with a tab for each source. The listener must be on loopback, as this is plain HTTP.
pub async fn serve(listener: TcpListener, sources: Vec<PageSource>) {
    let sources: Arc<[PageSource]> = sources.into();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Usually the process is out of file descriptors, and some will come free.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let sources = sources.clone();
        tokio::spawn(async move {
            let service =
                service_fn(|request| async { Ok::<_, Infallible>(answer(&sources, request.map(drop)).await) });
            let _ =
                http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await;
        });
    }
}

async fn answer(sources: &[PageSource], request: Request<()>) -> Response<String> {
    if !is_for_loopback(request.headers()) {
        return respond(StatusCode::FORBIDDEN, TEXT, "This page answers only as 127.0.0.1 or localhost.\n");
    }
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let refusal = respond(StatusCode::METHOD_NOT_ALLOWED, TEXT, "This page is read-only.\n");
        return with(refusal, header::ALLOW, "GET, HEAD");
    }
    let address = Route::parse(request.uri().query().unwrap_or(""));
    match request.uri().path() {
        "/page.css" => respond(StatusCode::OK, "text/css; charset=utf-8", crate::html::STYLE),
        "/page.js" => respond(StatusCode::OK, "text/javascript; charset=utf-8", include_str!("../assets/page.js")),
        "/" if address.server < sources.len() => {
            let (status, content) = match view::content(&sources[address.server], login(request.headers()), &address)
                .await
            {
                Ok(content) => (StatusCode::OK, content),
                Err(ReadError::Other(cause)) => (StatusCode::SERVICE_UNAVAILABLE, view::trouble(&cause)),
                Err(ReadError::Login) => {
                    let refusal = respond(StatusCode::UNAUTHORIZED, TEXT, "Log in with a role's name and password.\n");
                    return with(refusal, header::WWW_AUTHENTICATE, r#"Basic realm="tuplock", charset="UTF-8""#);
                }
            };
            respond(status, "text/html; charset=utf-8", view::page(sources, &address, content))
        }
        _ => respond(StatusCode::NOT_FOUND, TEXT, "There is no such page.\n"),
    }
}

/// Another site could point its own name at 127.0.0.1 and then read the page, so the host is checked. The port is not,
/// because a tunnel may change it.
fn is_for_loopback(headers: &HeaderMap) -> bool {
    let host = headers.get(header::HOST).and_then(|host| Uri::try_from(host.as_bytes()).ok());
    let name = host.as_ref().and_then(Uri::host);
    name.is_some_and(|name| ["127.0.0.1", "localhost", "[::1]"].iter().any(|own| own.eq_ignore_ascii_case(name)))
}

fn login(headers: &HeaderMap) -> Option<Credentials> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let text = String::from_utf8(STANDARD.decode(encoded.trim()).ok()?).ok()?;
    let (user, password) = text.split_once(':').filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    Some(Credentials { user: user.into(), password: password.into() })
}

fn respond(status: StatusCode, kind: &'static str, body: impl Into<String>) -> Response<String> {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    headers.into_iter().fold(response, |response, (name, value)| with(response, name, value))
}

fn with(mut response: Response<String>, name: header::HeaderName, value: &'static str) -> Response<String> {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}
