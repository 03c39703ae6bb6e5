//! A session's replies, as messages of the protocol.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use bytes::{BufMut, BytesMut};
use futures_util::future::LocalBoxFuture;
use pgwire::messages::Message;
use pgwire::messages::copy::{CopyDone, CopyInResponse, CopyOutResponse};
use pgwire::messages::extendedquery::PortalSuspended;
use pgwire::messages::response::{EmptyQueryResponse, ErrorResponse, NoticeResponse, NotificationResponse};
use pgwire::messages::startup::ParameterStatus;
use tuplock_base::{Report, Result, Severity, bail, error};
use tuplock_session::{Client, Encoding, Format, ProcessLog, Reply, ResultColumn, Scribe};

use super::socket::{RawMessage, Socket};

impl Client for Socket {
    fn send(&self, reply: Reply<'_>) {
        self.tap.iter().for_each(|tap| tap.hears(&reply));
        match reply {
            Reply::Columns(fields, formats) => self.write_frame_with(b'T', |output| {
                output.put_u16(fields.len() as u16);
                (0..).zip(fields).for_each(|(position, field)| {
                    output.put_slice(&self.encoding.get().encode_lossy(&field.name));
                    describe(field, Format::of(formats, position), output);
                });
            }),
            Reply::Row { columns, values } => self.write_frame(b'D', &[&(columns as u16).to_be_bytes(), values]),
            Reply::Complete(tag) => self.write_frame(b'C', &[tag.as_bytes(), &[0]]),
            Reply::EmptyQuery => self.write(&EmptyQueryResponse::new()),
            Reply::Suspended => self.write(&PortalSuspended::new()),
            Reply::Report(report) if report.severity >= Severity::Error => {
                self.write_text(0, &ErrorResponse::new(fields(report)));
                self.flush_soon();
            }
            // Others can see the session's next wait as soon as it begins, and the notice must be there before that.
            Reply::Report(notice) => {
                self.write_text(0, &NoticeResponse::new(fields(notice)));
                self.flush_now();
            }
            Reply::Parameter { name, value } => self.write_text(0, &ParameterStatus::new(name.into(), value.into())),
            Reply::Notification { sender, channel, payload } => {
                self.write_text(4, &NotificationResponse::new(sender.0, channel.into(), payload.into()));
                self.flush_soon();
            }
            Reply::CopyIn { columns, format } => {
                self.write(&CopyInResponse::new(format as i8, columns as i16, vec![format as i16; columns]));
                self.flush_soon();
            }
            Reply::CopyOut { columns, format } => {
                self.write(&CopyOutResponse::new(format as i8, columns as i16, vec![format as i16; columns]))
            }
            Reply::CopyData(data) => self.write_frame(b'd', &[data]),
            Reply::CopyDone => self.write(&CopyDone::new()),
        }
    }

    fn follows_settings(&self) -> bool {
        true
    }

    fn scribe(&self) -> Option<&dyn Scribe> {
        self.tap.as_deref().map(|tap| tap as _)
    }

    fn server_address(&self) -> Option<std::net::SocketAddr> {
        self.address
    }

    fn log(&self) -> Option<Arc<ProcessLog>> {
        Some(self.log.clone())
    }

    fn set_check_interval(&self, interval: Option<Duration>) {
        if self.check.get().map(|(interval, _)| interval) != interval {
            self.check.set(interval.map(|interval| (interval, tokio::time::Instant::now())));
        }
    }

    fn set_encoding(&self, encoding: Encoding) {
        self.encoding.set(encoding);
    }

    fn tls(&self) -> Option<[&'static str; 2]> {
        self.tls.get()
    }

    fn backlog(&self) -> Option<LocalBoxFuture<'_, ()>> {
        self.has_backlog().then(|| Box::pin(poll_fn(|context| self.poll_backlog(context))) as _)
    }

    fn copy_data(&self) -> LocalBoxFuture<'_, Result<Option<Vec<u8>>>> {
        Box::pin(async {
            loop {
                let lost = || {
                    error!(CONNECTION_FAILURE, "unexpected EOF on client connection with an open transaction")
                        .severity(Severity::Fatal)
                };
                match self.frame().await?.ok_or_else(lost)? {
                    RawMessage { kind: b'd', body } => return Ok(Some(body.to_vec())),
                    RawMessage { kind: b'c', .. } => return Ok(None),
                    RawMessage { kind: b'f', body } => bail!(
                        QUERY_CANCELED,
                        "COPY from stdin failed: {}",
                        String::from_utf8_lossy(&body).trim_end_matches('\0')
                    ),
                    // A client of the extended protocol sends these before it knows that the statement is a COPY.
                    RawMessage { kind: b'H' | b'S', .. } => {}
                    RawMessage { kind, .. } => {
                        bail!(PROTOCOL_VIOLATION, "unexpected message type 0x{kind:02X} during COPY from stdin")
                    }
                }
            }
        })
    }
}

impl Socket {
    /// Writes a message whose body is all text after its first `binary` bytes.
    fn write_text(&self, binary: usize, message: &impl Message) {
        let (encoding, mut frame) = (self.encoding.get(), BytesMut::new());
        if encoding.is_native() || message.encode(&mut frame).is_err() {
            return self.write(message);
        }
        let (head, text) = frame[5..].split_at(binary);
        self.write_frame(frame[0], &[head, &encoding.encode_lossy(&String::from_utf8_lossy(text))]);
    }

    /// Writes a message of each row or query. pgwire's types own their data, and the copy doubles the time.
    pub(super) fn write_frame(&self, kind: u8, parts: &[&[u8]]) {
        self.write_frame_with(kind, |output| parts.iter().for_each(|part| output.put_slice(part)));
    }

    fn write_frame_with(&self, kind: u8, body: impl FnOnce(&mut BytesMut)) {
        self.append(|output| {
            let start = output.len() + 1;
            output.put_slice(&[kind, 0, 0, 0, 0]);
            body(output);
            let length = (output.len() - start) as u32;
            output[start..start + 4].copy_from_slice(&length.to_be_bytes());
        });
    }
}

/// Writes what follows a column's name.
fn describe(field: &ResultColumn, format: Format, output: &mut BytesMut) {
    let (table, column) = field.origin.map_or((0, 0), |(table, position)| (table.0, position as i16 + 1));
    output.put_u8(0);
    output.put_u32(table);
    output.put_i16(column);
    output.put_u32(field.ty.base().oid().0);
    output.put_i16(field.ty.length());
    output.put_i32(field.typmod.0);
    output.put_i16(format as i16);
}

/// Lists the fields of an error or a notice. A zero byte would end a field early, so it is dropped.
fn fields(report: &Report) -> Vec<(u8, String)> {
    let position = report.position.map(|position| position.to_string());
    let internal_position = report.internal.as_ref().map(|(_, position)| position.to_string());
    let line = report.origin.line().to_string();
    let fields = [
        (b'S', Some(report.severity.as_str())),
        (b'V', Some(report.severity.as_str())),
        (b'C', Some(report.code.as_str())),
        (b'M', Some(&report.message)),
        (b'D', report.detail.as_deref()),
        (b'H', report.hint.as_deref()),
        (b'P', position.as_deref()),
        (b'p', internal_position.as_deref()),
        (b'q', report.internal.as_ref().map(|(query, _)| query.as_str())),
        (b'W', report.context.as_deref()),
        (b's', report.schema.as_deref()),
        (b't', report.table.as_deref()),
        (b'c', report.column.as_deref()),
        (b'd', report.data_type.as_deref()),
        (b'n', report.constraint.as_deref()),
        (b'F', Some(report.origin.file())),
        (b'L', Some(&line)),
        (b'R', Some(report.origin.routine())),
    ];
    fields.into_iter().filter_map(|(code, text)| Some((code, text?.replace('\0', "")))).collect()
}
