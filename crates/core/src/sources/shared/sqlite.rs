//! Other tools' databases, which are live and hold credentials: opened read-only, never copied.

use std::path::Path;
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params};
use serde_json::Value;

use super::json;
use crate::error::Result;

pub struct Database(Connection);

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(Duration::from_millis(500))?;
        match connection.execute_batch("SELECT 1 FROM sqlite_master LIMIT 0") {
            // A write-ahead log needs shared memory, which a read-only mount or WSL's view of
            // Windows cannot give. Then only what has been checkpointed can be read.
            Err(error)
                if matches!(
                    error.sqlite_error_code(),
                    Some(rusqlite::ErrorCode::CannotOpen | rusqlite::ErrorCode::SystemIoFailure | rusqlite::ErrorCode::ReadOnly)
                ) =>
            {
                let address = url::Url::from_file_path(std::path::absolute(path)?).map_err(|()| error)?;
                Ok(Self(Connection::open_with_flags(format!("{address}?immutable=1"), flags | OpenFlags::SQLITE_OPEN_URI)?))
            }
            result => Ok(result.map(|()| Self(connection))?),
        }
    }

    pub fn has_table(&self, name: &str) -> bool {
        self.0.table_exists(None, name).unwrap_or(false)
    }

    /// The rows of a query, each cell as a string, a number or null.
    pub fn rows<const N: usize>(&self, sql: &str, params: impl Params) -> Result<Vec<[Value; N]>> {
        let cell = |value: ValueRef| match value {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
        };
        let mut statement = self.0.prepare_cached(sql)?;
        let rows = statement
            .query_map(params, |row| Ok(std::array::from_fn(|column| row.get_ref(column).map(cell).unwrap_or_default())))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The one value that a query selects for a key.
    pub fn bytes(&self, sql: &str, key: &str) -> Result<Option<Vec<u8>>> {
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query([key])?;
        Ok(rows.next()?.and_then(|row| Some(row.get_ref(0).ok()?.as_bytes().ok()?.to_vec())))
    }

    /// The same, parsed as JSON; null if it is missing or invalid.
    pub fn json(&self, sql: &str, key: &str) -> Result<Value> {
        Ok(json::value(&String::from_utf8_lossy(&self.bytes(sql, key)?.unwrap_or_default())))
    }
}
