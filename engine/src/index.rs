//! The SQLite cache under a repository's git directory. Each value is a pure function of its key,
//! so losing one costs only time: no failure here is an error.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use rusqlite::{Connection, ErrorCode, OpenFlags, params};
use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64;

/// Raise it whenever units, views or anything stored would come out differently.
const EXTRACTOR_VERSION: u32 = 1;

/// Another process holds the write lock only while it stores one batch.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Index {
    path: Option<PathBuf>,
    state: Mutex<State>,
}

struct State {
    connection: Connection,
    trouble: Option<String>,
}

impl Index {
    /// Opens the cache in `folder`. One that is corrupt is replaced, and one that cannot be written stays in memory.
    pub fn open(folder: &Path) -> Self {
        let path = folder.join("index.sqlite");
        let opened = connect(&path).or_else(|error| {
            if !is_corrupt(&error) {
                return Err(error);
            }
            remove(&path);
            connect(&path)
        });
        match opened {
            Ok(connection) => Self { path: Some(path), state: Mutex::new(State { connection, trouble: None }) },
            Err(error) => {
                let index = Self::in_memory();
                index.lock().trouble = Some(format!("{}: {error}", path.display()));
                index
            }
        }
    }

    pub fn in_memory() -> Self {
        let connection = Connection::open_in_memory().and_then(prepare).expect("SQLite works in memory");
        Self { path: None, state: Mutex::new(State { connection, trouble: None }) }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Why the cache is not being kept, if it is not.
    pub fn trouble(&self) -> Option<String> {
        self.lock().trouble.clone()
    }

    pub fn get<T: DeserializeOwned>(&self, kind: &str, key: &str) -> Option<T> {
        self.read("SELECT checksum, value FROM cache WHERE kind = ?1 AND key = ?2", kind, key)
    }

    /// The value stored last among those whose key starts with `prefix`.
    pub fn latest<T: DeserializeOwned>(&self, kind: &str, prefix: &str) -> Option<T> {
        let newest = "SELECT max(rowid) FROM cache WHERE kind = ?1 AND instr(key, ?2) = 1";
        self.read(&format!("SELECT checksum, value FROM cache WHERE rowid = ({newest})"), kind, prefix)
    }

    /// Stores all of `entries` or none.
    pub fn put<T: Serialize>(&self, kind: &str, entries: impl IntoIterator<Item = (String, T)>) {
        let encode = |(key, value): (String, T)| Some((key, postcard::to_stdvec(&value).ok()?));
        let entries: Vec<_> = entries.into_iter().filter_map(encode).collect();
        if entries.is_empty() {
            return;
        }
        self.with(|connection| {
            let transaction = connection.transaction()?;
            for (key, value) in &entries {
                let mut insert = transaction.prepare_cached("REPLACE INTO cache VALUES (?1, ?2, ?3, ?4)")?;
                insert.execute(params![kind, key, xxh3_64(value) as i64, value])?;
            }
            transaction.commit()
        });
    }

    /// Drops all but the `count` values of a kind that were stored last.
    pub fn keep_latest(&self, kind: &str, count: u32) {
        let older = "SELECT rowid FROM cache WHERE kind = ?1 ORDER BY rowid DESC LIMIT -1 OFFSET ?2";
        self.with(|connection| {
            connection.execute(&format!("DELETE FROM cache WHERE rowid IN ({older})"), params![kind, count])
        });
    }

    pub fn clear(&self) {
        self.with(|connection| connection.execute("DELETE FROM cache", []));
    }

    fn read<T: DeserializeOwned>(&self, query: &str, kind: &str, key: &str) -> Option<T> {
        let (checksum, value): (i64, Vec<u8>) = self.with(|connection| {
            let mut statement = connection.prepare_cached(query)?;
            statement.query([kind, key])?.next()?.map(<_>::try_from).transpose()
        })??;
        // SQLite notices damage to its structure, but not to a value.
        (xxh3_64(&value) as i64 == checksum).then(|| postcard::from_bytes(&value).ok())?
    }

    fn with<T>(&self, action: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        let mut state = self.lock();
        let error = match action(&mut state.connection) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        match &self.path {
            Some(path) if is_corrupt(&error) => {
                state.connection = Connection::open_in_memory().and_then(prepare).ok()?;
                remove(path);
                state.connection = connect(path).ok()?;
            }
            _ => state.trouble = Some(error.to_string()),
        }
        None
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// For `#[serde(with)]` on large vectors of numbers, which then load as one copy and not value by value.
pub mod raw {
    use bytemuck::Pod;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<T: Pod, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(values))
    }

    pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
        <&[u8]>::deserialize(deserializer).map(bytemuck::pod_collect_to_vec)
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    // Opening reports the failure. A link could lead out of the repository, so none is followed.
    let _ = path.parent().map(fs::create_dir);
    prepare(Connection::open_with_flags(path, OpenFlags::default() | OpenFlags::SQLITE_OPEN_NOFOLLOW)?)
}

fn prepare(connection: Connection) -> rusqlite::Result<Connection> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.execute_batch("PRAGMA page_size = 16384; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;")?;
    if connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? != EXTRACTOR_VERSION {
        connection.execute_batch(&format!(
            "BEGIN IMMEDIATE;
             DROP TABLE IF EXISTS cache;
             CREATE TABLE cache (kind TEXT, key TEXT, checksum INTEGER, value BLOB, UNIQUE (kind, key));
             PRAGMA user_version = {EXTRACTOR_VERSION};
             COMMIT;"
        ))?;
    }
    Ok(connection)
}

fn is_corrupt(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

fn remove(path: &Path) {
    for extension in ["sqlite", "sqlite-wal", "sqlite-shm"] {
        let _ = fs::remove_file(path.with_extension(extension));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder() -> (tempfile::TempDir, PathBuf) {
        let temporary = tempfile::tempdir().unwrap();
        let path = temporary.path().canonicalize().unwrap();
        (temporary, path)
    }

    #[test]
    fn values_outlast_the_process_and_old_ones_can_be_dropped() {
        let (_kept, folder) = folder();
        Index::open(&folder).put("n", [("a1".into(), 1), ("a2".into(), 2), ("b1".into(), 3)]);
        let index = Index::open(&folder);
        assert_eq!(index.latest("n", "a"), Some(2));
        index.keep_latest("n", 2);
        assert_eq!([index.get("n", "a1"), index.get("n", "b1")], [None, Some(3)]);
    }

    #[test]
    fn a_corrupt_file_is_replaced() {
        let (_kept, folder) = folder();
        fs::write(folder.join("index.sqlite"), [7; 40_000]).unwrap();
        Index::open(&folder).put("n", [("a".into(), 1)]);
        assert_eq!(Index::open(&folder).get("n", "a"), Some(1));
    }

    #[test]
    fn an_unwritable_place_leaves_a_working_cache_and_says_so() {
        let index = Index::open(&folder().1.join("absent/byline"));
        index.put("n", [("a".into(), 1)]);
        assert_eq!(index.get("n", "a"), Some(1));
        assert!(index.trouble().is_some());
    }
}
