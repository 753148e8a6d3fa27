//! The SQLite cache under a repository's git directory. Each value is a pure function of its key,
//! so losing one costs only time: no failure here is an error.

mod spill;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use rayon::prelude::*;
use rusqlite::{Connection, Error::ToSqlConversionFailure, ErrorCode, OpenFlags, TransactionBehavior, params};
use rustc_hash::FxHashSet;
use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64;

use self::spill::Spill;

/// Raise it whenever units, views or anything stored would come out differently.
const EXTRACTOR_VERSION: u32 = 3;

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
        self.get_all(kind, [key.to_owned()]).pop()?
    }

    /// In the order of `keys`. One transaction for many is several times quicker than one each.
    pub fn get_all<T: DeserializeOwned>(&self, kind: &str, keys: impl IntoIterator<Item = String>) -> Vec<Option<T>> {
        let keys: Vec<String> = keys.into_iter().collect();
        self.read("key = ?2", kind, &keys)
    }

    /// Each item's value. Those that are not here are made side by side, and stored.
    pub fn get_or_make<I: Sync, T: Serialize + DeserializeOwned + Send>(
        &self,
        kind: &str,
        items: &[I],
        key: impl Fn(&I) -> String,
        make: impl Fn(&I) -> anyhow::Result<T> + Sync,
    ) -> anyhow::Result<Vec<T>> {
        let stored: Vec<Option<T>> = self.get_all(kind, items.iter().map(&key));
        let new: Vec<usize> = (0..items.len()).filter(|&at| stored[at].is_none()).collect();
        let fill = |(stored, item): (Option<T>, &I)| stored.map_or_else(|| make(item), Ok);
        let values: Vec<T> = stored.into_par_iter().zip(items).map(fill).collect::<anyhow::Result<_>>()?;
        self.put(kind, new.into_iter().map(|at| (key(&items[at]), &values[at])));
        Ok(values)
    }

    /// The value stored last among those whose key starts with `prefix`.
    pub fn latest<T: DeserializeOwned>(&self, kind: &str, prefix: &str) -> Option<T> {
        self.read("instr(key, ?2) = 1", kind, &[prefix.into()]).pop()?
    }

    /// Stores all of `entries` or none.
    pub fn put<T: Serialize>(&self, kind: &str, entries: impl IntoIterator<Item = (String, T)>) {
        let entries: Vec<_> = entries.into_iter().collect();
        if entries.is_empty() {
            return;
        }
        self.write(|connection| {
            let mut insert = connection.prepare_cached("REPLACE INTO cache VALUES (?1, ?2, ?3, ?4)")?;
            for (key, value) in &entries {
                let (checksum, inline) =
                    self.encode(kind, value).map_err(|error| ToSqlConversionFailure(error.into()))?;
                insert.execute(params![kind, key, checksum as i64, inline])?;
            }
            Ok(())
        });
    }

    /// Drops all but the `count` values of a kind that were stored last.
    pub fn keep_latest(&self, kind: &str, count: usize) {
        self.keep(kind, &FxHashSet::default(), count);
    }

    /// Keeps the values of a kind that are in use, and the `spare` others that were stored last.
    pub fn keep(&self, kind: &str, in_use: &FxHashSet<String>, spare: usize) {
        self.write(|connection| {
            let mut listing = connection.prepare("SELECT key FROM cache WHERE kind = ?1 ORDER BY rowid DESC")?;
            let keys: Vec<String> = listing.query_map([kind], |row| row.get(0))?.collect::<Result<_, _>>()?;
            for key in keys.iter().filter(|key| !in_use.contains(*key)).skip(spare) {
                connection.execute("DELETE FROM cache WHERE kind = ?1 AND key = ?2", [kind, key])?;
            }
            let mut kept = connection.prepare("SELECT checksum FROM cache WHERE kind = ?1")?;
            let kept =
                kept.query_map([kind], |row| Ok(row.get::<_, i64>(0)? as u64))?.collect::<Result<Vec<_>, _>>()?;
            self.spill().inspect(|spill| spill.keep_only(kind, &kept));
            Ok(())
        });
    }

    pub fn clear(&self) {
        self.write(|connection| {
            self.spill().inspect(|spill| spill.clear());
            connection.execute("DELETE FROM cache", []).map(drop)
        });
    }

    /// Its checksum, and its bytes unless they went to a file.
    fn encode(&self, kind: &str, value: &impl Serialize) -> anyhow::Result<(u64, Option<Vec<u8>>)> {
        let size = postcard::experimental::serialized_size(value)?;
        if let Some(spill) = self.spill().filter(|_| size >= spill::MIN_BYTES) {
            return Ok((spill.write(kind, value)?, None));
        }
        let bytes = postcard::to_extend(value, Vec::with_capacity(size))?;
        Ok((xxh3_64(&bytes), Some(bytes)))
    }

    fn spill(&self) -> Option<Spill<'_>> {
        self.path.as_ref()?.parent().map(Spill)
    }

    fn read<T: DeserializeOwned>(&self, key_fits: &str, kind: &str, keys: &[String]) -> Vec<Option<T>> {
        // The row is asked again, since a damaged index of keys can lead to another key's sound value.
        let fits = format!("kind = ?1 AND {key_fits}");
        let newest = format!("SELECT max(rowid) FROM cache WHERE {fits}");
        let query = format!("SELECT checksum, value FROM cache NOT INDEXED WHERE rowid = ({newest}) AND {fits}");
        let decode = |row: &rusqlite::Row| {
            let checksum = row.get::<_, i64>(0).ok()? as u64;
            // SQLite notices damage to its structure, but not to a value.
            match row.get_ref(1).ok()?.as_blob_or_null().ok()? {
                Some(value) => (xxh3_64(value) == checksum).then(|| postcard::from_bytes(value).ok())?,
                None => postcard::from_bytes(&self.spill()?.read(kind, checksum)?).ok(),
            }
        };
        let values = self.with(|connection| {
            let transaction = connection.transaction()?;
            let mut statement = transaction.prepare_cached(&query)?;
            keys.iter().map(|key| Ok(statement.query([kind, key])?.next()?.and_then(decode))).collect()
        });
        values.unwrap_or_else(|| keys.iter().map(|_| None).collect())
    }

    /// It holds the write lock throughout, so no other process removes a file before its row is written.
    fn write(&self, action: impl FnOnce(&Connection) -> rusqlite::Result<()>) {
        self.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            action(&transaction)?;
            transaction.commit()
        });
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

/// The statements here are sound, so one that SQLite rejects has met a damaged schema.
fn is_corrupt(error: &rusqlite::Error) -> bool {
    use ErrorCode::{ConstraintViolation, DatabaseCorrupt, NotADatabase, Unknown};
    matches!(error, rusqlite::Error::SqlInputError { .. })
        || matches!(error.sqlite_error_code(), Some(DatabaseCorrupt | NotADatabase | ConstraintViolation | Unknown))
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
        index.keep("n", &FxHashSet::from_iter(["a1".into()]), 1);
        assert_eq!(index.get_all("n", ["a1", "a2", "b1"].map(Into::into)), [Some(1), None, Some(3)]);
    }

    #[test]
    fn a_large_value_has_a_file_for_as_long_as_it_is_kept_and_damage_to_that_is_noticed() {
        let (_kept, folder) = folder();
        let files = || -> Vec<PathBuf> {
            let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
            paths.filter(|path| path.extension().is_some_and(|extension| extension == "value")).collect()
        };
        let (index, large) = (Index::open(&folder), |letter: &str| letter.repeat(spill::MIN_BYTES));
        index.put("n", ["a", "b"].map(|letter| (letter.to_owned(), large(letter))));
        index.keep_latest("n", 1);
        assert!(files().len() == 1 && index.get("n", "b") == Some(large("b")));

        fs::write(&files()[0], postcard::to_stdvec(&large("c")).unwrap()).unwrap();
        assert!(index.get::<String>("n", "b").is_none());
        index.put("n", [("b".into(), large("b"))]);
        assert!(index.get("n", "b") == Some(large("b")));
        index.clear();
        assert!(files().is_empty());
    }

    #[test]
    fn a_corrupt_file_is_replaced() {
        let (_kept, folder) = folder();
        fs::write(folder.join("index.sqlite"), [7; 40_000]).unwrap();
        Index::open(&folder).put("n", [("a".into(), 1)]);
        assert_eq!(Index::open(&folder).get("n", "a"), Some(1));
    }

    #[test]
    fn a_damaged_schema_is_replaced() {
        let (_kept, folder) = folder();
        Index::open(&folder).with(|connection| connection.execute("ALTER TABLE cache RENAME value TO valve", []));
        let index = Index::open(&folder);
        assert_eq!(index.get::<u8>("n", "a"), None);
        index.put("n", [("a".into(), 1)]);
        assert_eq!((index.get("n", "a"), index.trouble()), (Some(1), None));
    }

    #[test]
    fn an_unwritable_place_leaves_a_working_cache_and_says_so() {
        let index = Index::open(&folder().1.join("absent/byline"));
        index.put("n", [("a".into(), 1)]);
        assert_eq!(index.get("n", "a"), Some(1));
        assert!(index.trouble().is_some());
    }
}
