//! Frames: the checksummed pieces that logs and checkpoints are made of. An empty one is a *seal*.
//!
//! A frame begins with its own offset, and its checksum covers the directory's salt and the file's name. So no frame
//! is valid anywhere but where it was written, and no row can pass for one.

use std::io;

use super::disk::File;

/// A header has the offset, the length of the body, and the checksum.
pub const HEADER: usize = 8 + 8 + 4;

/// Makes and checks the frames of one file.
#[derive(Clone, Copy)]
pub struct Framing(u32);

impl Framing {
    pub fn new(salt: u32, name: &str) -> Framing {
        Framing(crc32c::crc32c_append(salt, name.as_bytes()))
    }

    fn header(self, offset: u64, body: &[u8]) -> [u8; HEADER] {
        let mut header = [0; HEADER];
        header[..8].copy_from_slice(&offset.to_le_bytes());
        header[8..16].copy_from_slice(&(body.len() as u64).to_le_bytes());
        let checksum = crc32c::crc32c_append(crc32c::crc32c_append(self.0, &header[..16]), body);
        header[16..].copy_from_slice(&checksum.to_le_bytes());
        header
    }

    /// Returns the offset after the frame.
    pub fn write(self, file: &mut dyn File, offset: u64, body: &[u8]) -> io::Result<u64> {
        /// Up to this size, a copy costs less than a second write.
        const SMALL: usize = 64 << 10;
        let header = self.header(offset, body);
        if body.len() <= SMALL {
            file.write(offset, &[&header, body].concat())?;
        } else {
            file.write(offset, &header)?;
            file.write(offset + HEADER as u64, body)?;
        }
        Ok(offset + (HEADER + body.len()) as u64)
    }

    /// Returns the body of the frame that `bytes` begin with, if there is a sound one.
    pub fn body(self, offset: u64, bytes: &[u8]) -> Option<&[u8]> {
        let (header, rest) = bytes.split_first_chunk()?;
        let body = rest.get(..length(offset, header)?.try_into().ok()?)?;
        (*header == self.header(offset, body)).then_some(body)
    }

    /// Reads the frame at `offset` into `buffer`, from a file of `size` bytes.
    pub fn read<'b>(
        self,
        file: &mut dyn File,
        (offset, size): (u64, u64),
        buffer: &'b mut Vec<u8>,
    ) -> io::Result<Option<&'b [u8]>> {
        let mut header = [0; HEADER];
        let Some(room) = size.checked_sub(offset + HEADER as u64) else { return Ok(None) };
        file.read(offset, &mut header)?;
        let Some(length) = length(offset, &header).filter(|length| *length <= room) else { return Ok(None) };
        buffer.resize(HEADER + length as usize, 0);
        file.read(offset, buffer)?;
        Ok(self.body(offset, buffer))
    }
}

fn length(offset: u64, header: &[u8; HEADER]) -> Option<u64> {
    let (own, rest) = header.split_first_chunk()?;
    (u64::from_le_bytes(*own) == offset).then_some(u64::from_le_bytes(*rest.first_chunk()?))
}
