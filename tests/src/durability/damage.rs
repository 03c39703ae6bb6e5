//! Directories that must be refused, and left as they are.

use fastrand::Rng;

use super::disk::{FakeDisk, Fault, Image};
use super::{seeds, start, until_killed, until_stopped, with_user};

const LOG: &str = "log.00000002";
const CHECKPOINT: &str = "checkpoint.00000002";

/// A checkpoint with row 1, and a sealed log with rows 2 and 3.
fn stopped() -> Image {
    let disk = FakeDisk::default();
    until_stopped(&disk, async |user| {
        for sql in
            ["CREATE TABLE t AS VALUES (1)", "CHECKPOINT", "INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (3)"]
        {
            user.run(sql).await;
        }
    });
    disk.image()
}

fn refusal(image: Image) -> String {
    let disk = FakeDisk::holding(image.clone());
    let error = start(&disk).err().expect("the server started");
    assert!(disk.image() == image, "{error}, and the directory was changed");
    error.message.clone()
}

#[test]
fn a_changed_byte_anywhere_is_reported_with_its_file_and_offset() {
    let (sound, mut random) = (stopped(), Rng::with_seed(1));
    assert_eq!(sound.keys().collect::<Vec<_>>(), [CHECKPOINT, "format", LOG]);
    for name in [CHECKPOINT, LOG] {
        for _ in seeds(60) {
            let mut image = sound.clone();
            let file = image.get_mut(name).unwrap();
            let at = random.usize(..file.len());
            file[at] ^= random.u8(1..);
            let message = refusal(image);
            let offset = message.strip_prefix(&format!("file \"data/{name}\" is damaged at offset ")).expect(&message);
            assert!(offset.parse::<usize>().unwrap() <= at);
        }
    }
}

#[test]
fn a_missing_or_shortened_file_is_reported() {
    for name in [CHECKPOINT, LOG] {
        let mut image = stopped();
        image.remove(name);
        assert!(refusal(image).ends_with("is missing"));
    }
    for name in [CHECKPOINT, LOG] {
        let whole = stopped();
        for length in [0, whole[name].len() / 2, whole[name].len() - 20, whole[name].len() - 1] {
            let mut image = whole.clone();
            image.get_mut(name).unwrap().truncate(length);
            assert!(refusal(image).contains("is damaged"), "{name} cut to {length}");
        }
    }
}

#[test]
fn a_newer_format_and_a_strangers_folder_are_refused() {
    let mut image = stopped();
    image.insert("format".into(), b"tuplock data directory, format 3\n".into());
    assert_eq!(refusal(image), "data directory \"data\" has format 3");
    assert_eq!(refusal([("PG_VERSION".into(), b"18".into())].into()), "\"data\" is not a tuplock data directory");
}

#[test]
fn a_torn_tail_is_dropped_and_the_log_goes_on_from_there() {
    let insert = |disk: FakeDisk, value: u8| {
        until_killed(&disk, async |user| user.run(&format!("INSERT INTO t VALUES ({value})")).await)
    };
    let mut image = insert(FakeDisk::holding(stopped()), 4).image();
    let log = image.get_mut(LOG).unwrap();
    log.truncate(log.iter().rposition(|byte| *byte != 0).unwrap());
    until_killed(&insert(FakeDisk::holding(image), 5), async |user| assert_eq!(user.ask("TABLE t").await, "1,2,3,5"));
}

#[test]
fn after_a_failed_flush_nothing_more_is_committed() {
    let disk = FakeDisk::holding(stopped());
    with_user(&start(&disk).unwrap(), async |user| {
        let next = disk.state().steps + 1;
        disk.state().fault = Some(Fault::FailAt(next));
        for _ in 0..2 {
            assert!(user.ask("INSERT INTO t VALUES (4)").await.starts_with("could not write \"data/log.00000002\""));
        }
        assert_eq!(user.ask("TABLE t").await, "1,2,3");
        assert_eq!(disk.state().steps, next);
    });
}

/// The checksum is made right again, so that the bytes reach the reader of changes.
#[test]
fn no_content_of_a_frame_makes_the_log_reader_panic() {
    let sound = stopped();
    for seed in seeds(300) {
        let (mut random, mut image) = (Rng::with_seed(seed), sound.clone());
        let log = image.get_mut(LOG).unwrap();
        let end = 20 + u64::from_le_bytes(log[8..16].try_into().unwrap()) as usize;
        for _ in 0..random.usize(1..4) {
            log[random.usize(20..end)] = if random.bool() { random.u8(..5) } else { random.u8(..) };
        }
        let checksum = [LOG.as_bytes(), &log[..16], &log[20..end]].into_iter().fold(7, crc32c::crc32c_append);
        log[16..20].copy_from_slice(&checksum.to_le_bytes());
        if let Err(error) = start(&FakeDisk::holding(image)) {
            assert!(["XX001", "55000"].contains(&error.code.to_string().as_str()), "seed {seed}: {error}");
        }
    }
}
