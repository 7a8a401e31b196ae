//! Records a simulation with logctl. docs/languages.md shows how, and include/logctl.h has the rules
//! of each call, under the same name.

mod exit;
mod members;
#[rustfmt::skip]
pub mod sys;

pub use members::{role, Field, Value};
pub use sys::WriterOptions as Options;

use std::ffi::{c_void, CStr, CString};
use std::marker::PhantomData;
use std::mem::{size_of, ManuallyDrop};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering};
use sys::*;

/// A failure: a negative `logctl_status`, and where, why and what to do.
#[derive(Clone, Debug)]
pub struct Error {
    pub status: i32,
    pub message: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub type Result<T> = std::result::Result<T, Error>;

fn check(status: i32) -> Result<()> {
    if status >= 0 {
        return Ok(());
    }
    let message = unsafe { CStr::from_ptr(logctl_error()) }.to_string_lossy().into_owned();
    Err(Error { status, message })
}

fn invalid(message: &str) -> Error {
    Error { status: LOGCTL_E_INVALID, message: message.into() }
}

fn c_text(text: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(text).map_err(|_| invalid("a name or path cannot have a NUL character"))
}

/// Something that one writer has declared. Any other writer refuses it.
pub struct Declared<Raw, T> {
    owner: u64,
    raw: Raw,
    of: PhantomData<fn(&T)>,
}

impl<Raw: Copy, T> Copy for Declared<Raw, T> {}

impl<Raw: Copy, T> Clone for Declared<Raw, T> {
    fn clone(&self) -> Self {
        *self
    }
}

pub enum Rows {}
pub type Table = Declared<u32, Rows>;
/// A key, or a vector's keys, with values of type `T`.
pub type Key<T> = Declared<u32, T>;
/// A table whose rows are structs of type `S`.
pub type Layout<S> = Declared<usize, S>;

/// Dropping it stores the finished ticks, as for a run that has failed. [`Writer::close`] is for
/// one that has not.
pub struct Writer {
    raw: *mut c_void,
    serial: u64,
}

unsafe impl Send for Writer {}

impl Writer {
    pub fn open(path: impl AsRef<Path>, options: Options) -> Result<Writer> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let path = c_text(path.as_ref().as_os_str().as_encoded_bytes())?;
        let facts = c_text(env!("BUILD_FACTS"))?;
        let options = Options { size: size_of::<Options>(), ..options };
        let mut raw = null_mut();
        check(unsafe {
            logctl_writer_open_built(facts.as_ptr(), path.as_ptr(), &options, &mut raw)
        })?;
        exit::watch(raw);
        Ok(Writer { raw, serial: OPENED.fetch_add(1, Ordering::Relaxed) })
    }

    /// For the calls in [`sys`].
    pub fn as_ptr(&mut self) -> *mut c_void {
        self.raw
    }

    fn own<Raw, T>(&self, raw: Raw) -> Declared<Raw, T> {
        Declared { owner: self.serial, raw, of: PhantomData }
    }

    fn refuse<T>(&self, why: &str) -> Result<T> {
        unsafe { logctl_refuse(self.raw, c_text(why)?.as_ptr()) };
        Err(invalid(why))
    }

    fn owned<Raw, T>(&self, declared: Declared<Raw, T>) -> Result<Raw> {
        if declared.owner != self.serial {
            return self.refuse("this key, table or layout was declared on another writer");
        }
        Ok(declared.raw)
    }

    fn rows(&self, rids: Option<&[u64]>, count: usize) -> Result<*const u64> {
        match rids {
            Some(rids) if rids.len() != count => {
                self.refuse("there must be as many values as rids")
            }
            // The address of an empty slice may be that of LOGCTL_SAME_ROWS.
            None | Some([]) => Ok(null()),
            Some(rids) => Ok(rids.as_ptr()),
        }
    }

    fn table(&mut self, name: &str, flags: i32) -> Result<Table> {
        let mut table = 0;
        check(unsafe {
            logctl_declare_table(self.raw, c_text(name)?.as_ptr(), flags as u32, &mut table)
        })?;
        Ok(self.own(table))
    }

    pub fn declare_table(&mut self, name: &str) -> Result<Table> {
        self.table(name, 0)
    }

    /// A table whose rows last for one tick.
    pub fn declare_events(&mut self, name: &str) -> Result<Table> {
        self.table(name, LOGCTL_EVENTS)
    }

    /// A table whose rids are row-major indexes.
    pub fn declare_grid(&mut self, name: &str, shape: &[u64]) -> Result<Table> {
        let table = self.table(name, 0)?;
        check(unsafe {
            logctl_declare_grid(self.raw, table.raw, shape.as_ptr(), shape.len() as u32)
        })?;
        Ok(table)
    }

    pub fn declare_key<T: Value>(&mut self, name: &str) -> Result<Key<T>> {
        let (name, mut key) = (c_text(name)?, 0);
        check(unsafe {
            match T::COMPONENTS as u64 {
                0 => logctl_declare_key(self.raw, name.as_ptr(), T::TYPE, &mut key),
                size => logctl_declare_vector(self.raw, name.as_ptr(), T::TYPE, &size, 1, &mut key),
            }
        })?;
        Ok(self.own(key))
    }

    /// Calls `call` with the number and the offset of each of a key's components.
    fn each<T: Value>(&self, key: Key<T>, call: impl Fn(u32, usize) -> i32) -> Result<()> {
        let (first, count) = (self.owned(key)?, T::COMPONENTS.max(1));
        (0..count).try_for_each(|i| check(call(first + i as u32, i * size_of::<T>() / count)))
    }

    pub fn declare_cosmetic<T: Value>(&mut self, key: Key<T>) -> Result<()> {
        self.each(key, |key, _| unsafe { logctl_declare_cosmetic(self.raw, key) })
    }

    pub fn declare_precision<T: Value>(&mut self, key: Key<T>, step: f64) -> Result<()> {
        self.each(key, |key, _| unsafe { logctl_declare_precision(self.raw, key, step) })
    }

    pub fn declare_struct<S>(&mut self, table: &str, fields: &[Field<S>]) -> Result<Layout<S>> {
        let table = c_text(table)?;
        let columns: Vec<_> =
            fields.iter().map(|field| c_text(field.column)).collect::<Result<_>>()?;
        let raw: Vec<_> = std::iter::zip(fields, &columns)
            .map(|(field, column)| sys::Field { column: column.as_ptr(), ..field.raw })
            .collect();
        let description = Struct {
            table: table.as_ptr(),
            struct_size: size_of::<S>(),
            fields: raw.as_ptr(),
            field_count: raw.len(),
        };
        let mut layout = null();
        check(unsafe { logctl_declare_struct(self.raw, &description, &mut layout) })?;
        Ok(self.own(layout as usize))
    }

    pub fn set_meta(&mut self, name: &str, value: &str) -> Result<()> {
        check(unsafe { logctl_set_meta(self.raw, c_text(name)?.as_ptr(), c_text(value)?.as_ptr()) })
    }

    /// Without rids, the rows are 0, 1 and so on, or the latest records emitted.
    pub fn set<T: Value>(&mut self, key: Key<T>, rids: Option<&[u64]>, values: &[T]) -> Result<()> {
        let (rids, stride) = (self.rows(rids, values.len())?, size_of::<T>() as isize);
        self.each(key, |key, offset| {
            let first = values.as_ptr().wrapping_byte_add(offset).cast();
            unsafe { logctl_set_strided(self.raw, key, rids, first, stride, null(), values.len()) }
        })
    }

    /// Removes all rows of a table, before those with these rids are set.
    pub fn replace_rows(&mut self, table: Table, rids: &[u64]) -> Result<()> {
        let rows = self.rows(Some(rids), rids.len())?;
        check(unsafe { logctl_replace_rows(self.raw, self.owned(table)?, rows, rids.len()) })
    }

    pub fn emit(&mut self, table: Table, count: usize) -> Result<()> {
        check(unsafe { logctl_emit(self.raw, self.owned(table)?, count, &mut 0) })
    }

    pub fn set_structs<S>(
        &mut self,
        layout: Layout<S>,
        rids: Option<&[u64]>,
        rows: &[S],
    ) -> Result<()> {
        let (layout, rids) = (self.owned(layout)? as _, self.rows(rids, rows.len())?);
        let first = rows.as_ptr().cast();
        check(unsafe {
            logctl_set_structs(self.raw, layout, rids, first, size_of::<S>(), rows.len())
        })
    }

    /// These become the table's only rows.
    pub fn replace_structs<S>(
        &mut self,
        layout: Layout<S>,
        rids: Option<&[u64]>,
        rows: &[S],
    ) -> Result<()> {
        let (layout, rids) = (self.owned(layout)? as _, self.rows(rids, rows.len())?);
        let first = rows.as_ptr().cast();
        check(unsafe {
            logctl_replace_structs(self.raw, layout, rids, first, size_of::<S>(), rows.len())
        })
    }

    pub fn end_phase(&mut self, system: &str) -> Result<()> {
        check(unsafe { logctl_end_phase(self.raw, c_text(system)?.as_ptr()) })
    }

    pub fn end_tick(&mut self, tick: u64) -> Result<()> {
        check(unsafe { logctl_end_tick(self.raw, tick) })
    }

    pub fn rewind(&mut self, tick: u64) -> Result<()> {
        check(unsafe { logctl_rewind(self.raw, tick) })
    }

    /// Drops `tick` too, which may be the first.
    pub fn rewind_before(&mut self, tick: u64) -> Result<()> {
        check(unsafe { logctl_rewind_before(self.raw, tick) })
    }

    pub fn confirm(&mut self, tick: u64) -> Result<()> {
        check(unsafe { logctl_confirm(self.raw, tick) })
    }

    /// Waits for the world hash of a recent confirmed tick.
    pub fn hash(&mut self, tick: u64) -> Result<u64> {
        let mut hash = 0;
        check(unsafe { logctl_writer_hash(self.raw, tick, true, &mut hash) })?;
        Ok(hash)
    }

    /// The same, but gives `None` in place of waiting.
    pub fn try_hash(&mut self, tick: u64) -> Result<Option<u64>> {
        let mut hash = 0;
        let status = unsafe { logctl_writer_hash(self.raw, tick, false, &mut hash) };
        check(status).map(|()| (status != LOGCTL_AGAIN).then_some(hash))
    }

    pub fn flush(&mut self) -> Result<()> {
        check(unsafe { logctl_flush(self.raw) })
    }

    pub fn close(self) -> Result<()> {
        let raw = ManuallyDrop::new(self).raw;
        check(exit::close(raw, || unsafe { logctl_writer_close(raw) }))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let status = exit::close(self.raw, || unsafe { logctl_writer_close_or_remove(self.raw) });
        if let Err(error) = check(status) {
            eprintln!("logctl: {error}");
        }
    }
}
