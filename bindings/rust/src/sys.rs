//! Written by bindings/generate.py from include/logctl.h, which describes each name.

use std::ffi::{c_char, c_void};

pub const LOGCTL_MAX_KEYS: i32 = 65536;
pub const LOGCTL_MAX_NAME_BYTES: i32 = 1024;
pub const LOGCTL_MAX_STRING_BYTES: i32 = 16777216;
pub const LOGCTL_MAX_ROWS: i32 = 268435456;
pub const LOGCTL_MAX_RANK: i32 = 8;
pub const LOGCTL_MAX_LANES: i32 = 1024;
pub const LOGCTL_MAX_ROLLBACK_TICKS: i32 = 65536;
pub const LOGCTL_RECENT_HASHES: i32 = 1024;
pub const LOGCTL_MAX_RUNS: i32 = 1024;
pub const LOGCTL_OK: i32 = 0;
pub const LOGCTL_END: i32 = 1;
pub const LOGCTL_DISCARDED: i32 = 2;
pub const LOGCTL_AGAIN: i32 = 3;
pub const LOGCTL_SKIPPED: i32 = 4;
pub const LOGCTL_E_INVALID: i32 = -1;
pub const LOGCTL_E_IO: i32 = -2;
pub const LOGCTL_E_MEMORY: i32 = -3;
pub const LOGCTL_E_BUSY: i32 = -4;
pub const LOGCTL_E_MISSING: i32 = -5;
pub const LOGCTL_E_FORMAT: i32 = -6;
pub const LOGCTL_E_VERSION: i32 = -7;
pub const LOGCTL_E_DAMAGED: i32 = -8;
pub const LOGCTL_E_CHANGED: i32 = -9;
pub const LOGCTL_E_RANGE: i32 = -10;
pub const LOGCTL_E_LIMIT: i32 = -11;
pub const LOGCTL_E_STOPPED: i32 = -12;
pub const LOGCTL_BOOL: i32 = 1;
pub const LOGCTL_I8: i32 = 2;
pub const LOGCTL_I16: i32 = 3;
pub const LOGCTL_I32: i32 = 4;
pub const LOGCTL_I64: i32 = 5;
pub const LOGCTL_U8: i32 = 6;
pub const LOGCTL_U16: i32 = 7;
pub const LOGCTL_U32: i32 = 8;
pub const LOGCTL_U64: i32 = 9;
pub const LOGCTL_F32: i32 = 10;
pub const LOGCTL_F64: i32 = 11;
pub const LOGCTL_STR: i32 = 12;
pub const LOGCTL_TAG: i32 = 13;
pub const LOGCTL_STRING_RIDS: i32 = 1;
pub const LOGCTL_EVENTS: i32 = 2;
pub const LOGCTL_AS_VECTOR: i32 = 1;
pub const LOGCTL_AS_RID: i32 = 2;
pub const LOGCTL_AS_COSMETIC: i32 = 4;
pub const LOGCTL_AS_REFERENCE: i32 = 8;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub value: i64,
    pub name: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Cut {
    pub tick: u64,
    pub rows: u64,
    pub inside_line: bool,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WriterOptions {
    pub size: usize,
    pub buffer_bytes: usize,
    pub flush_ms: u32,
    pub keyframe_spacing: u32,
    pub segment_values: u64,
    pub keep_ticks: u64,
    pub workers: u32,
    pub rollback_ticks: u32,
    pub keep_hashes: bool,
    pub unused: [bool; 7],
    pub overwrite: bool,
    pub all_or_nothing: bool,
    pub resume: bool,
    pub in_memory: bool,
    pub has_keep_until: bool,
    pub keep_until: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    pub size: usize,
    pub ticks: u64,
    pub durable_ticks: u64,
    pub buffered_bytes: u64,
    pub stored_bytes: u64,
    pub segments: u64,
    pub keyframes: u64,
    pub waits: u64,
    pub wait_ns: u64,
    pub refused: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    pub keys: *const c_char,
    pub step: f64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub column: *const c_char,
    pub offset: usize,
    pub size: usize,
    pub r#type: i32,
    pub flags: u32,
    pub labels: *const Label,
    pub label_count: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Struct {
    pub table: *const c_char,
    pub struct_size: usize,
    pub fields: *const Field,
    pub field_count: usize,
}

#[link(name = "logctl")]
extern "C" {
    pub fn logctl_error() -> *const c_char;
    pub fn logctl_version() -> *const c_char;
    pub fn logctl_writer_open(path: *const c_char, options: *const WriterOptions,
        writer: *mut *mut c_void) -> i32;
    pub fn logctl_writer_open_stream(fd: i32, options: *const WriterOptions,
        writer: *mut *mut c_void) -> i32;
    pub fn logctl_writer_open_built(facts: *const c_char, path: *const c_char,
        options: *const WriterOptions, writer: *mut *mut c_void) -> i32;
    pub fn logctl_writer_open_stream_built(facts: *const c_char, fd: i32,
        options: *const WriterOptions, writer: *mut *mut c_void) -> i32;
    pub fn logctl_writer_open_callback_built(facts: *const c_char, write: *mut c_void,
        sink: *mut c_void, options: *const WriterOptions, writer: *mut *mut c_void) -> i32;
    pub fn logctl_writer_close(writer: *mut c_void) -> i32;
    pub fn logctl_writer_close_or_remove(writer: *mut c_void) -> i32;
    pub fn logctl_writer_codebook(writer: *const c_void) -> *const c_void;
    pub fn logctl_writer_last_tick(writer: *const c_void, tick: *mut u64) -> bool;
    pub fn logctl_writer_counters(writer: *mut c_void, counters: *mut Counters);
    pub fn logctl_declare_table(writer: *mut c_void, name: *const c_char, flags: u32,
        table: *mut u32) -> i32;
    pub fn logctl_declare_key(writer: *mut c_void, name: *const c_char, r#type: i32,
        key: *mut u32) -> i32;
    pub fn logctl_declare_system(writer: *mut c_void, key: u32, system: *const c_char,
        order: u32) -> i32;
    pub fn logctl_declare_precision(writer: *mut c_void, key: u32, step: f64) -> i32;
    pub fn logctl_set_precisions(writer: *mut c_void, precisions: *const Precision,
        count: usize) -> i32;
    pub fn logctl_declare_cosmetic(writer: *mut c_void, key: u32) -> i32;
    pub fn logctl_declare_vector(writer: *mut c_void, name: *const c_char, r#type: i32,
        shape: *const u64, rank: u32, first: *mut u32) -> i32;
    pub fn logctl_declare_grid(writer: *mut c_void, table: u32, shape: *const u64,
        rank: u32) -> i32;
    pub fn logctl_declare_labels(writer: *mut c_void, key: u32, labels: *const Label,
        count: usize) -> i32;
    pub fn logctl_declare_binary(writer: *mut c_void, key: u32) -> i32;
    pub fn logctl_declare_half(writer: *mut c_void, key: u32) -> i32;
    pub fn logctl_declare_reference(writer: *mut c_void, key: u32, table: *const c_char) -> i32;
    pub fn logctl_declare_fixed(writer: *mut c_void, key: u32, scale: u64) -> i32;
    pub fn logctl_set_meta(writer: *mut c_void, name: *const c_char, value: *const c_char) -> i32;
    pub fn logctl_set(writer: *mut c_void, key: u32, rid: u64, value: *const c_void) -> i32;
    pub fn logctl_set_f32(writer: *mut c_void, key: u32, rid: u64, value: f32) -> i32;
    pub fn logctl_set_f64(writer: *mut c_void, key: u32, rid: u64, value: f64) -> i32;
    pub fn logctl_set_int(writer: *mut c_void, key: u32, rid: u64, value: i64) -> i32;
    pub fn logctl_set_uint(writer: *mut c_void, key: u32, rid: u64, value: u64) -> i32;
    pub fn logctl_set_str(writer: *mut c_void, key: u32, rid: u64, data: *const c_char,
        size: usize) -> i32;
    pub fn logctl_set_column(writer: *mut c_void, key: u32, rids: *const u64,
        values: *const c_void, mask: *const u8, count: usize) -> i32;
    pub fn logctl_set_strided(writer: *mut c_void, key: u32, rids: *const u64,
        values: *const c_void, stride: isize, mask: *const u8, count: usize) -> i32;
    pub fn logctl_set_block(writer: *mut c_void, key: u32, start: *const u64, count: *const u64,
        values: *const c_void, strides: *const isize) -> i32;
    pub fn logctl_unset(writer: *mut c_void, key: u32, rid: u64) -> i32;
    pub fn logctl_delete(writer: *mut c_void, table: u32, rid: u64) -> i32;
    pub fn logctl_clear(writer: *mut c_void, table: u32) -> i32;
    pub fn logctl_replace_rows(writer: *mut c_void, table: u32, rids: *const u64,
        count: usize) -> i32;
    pub fn logctl_string_rid(writer: *mut c_void, data: *const c_char, size: usize,
        rid: *mut u64) -> i32;
    pub fn logctl_emit(writer: *mut c_void, table: u32, count: usize, first: *mut u64) -> i32;
    pub fn logctl_refuse(writer: *mut c_void, why: *const c_char);
    pub fn logctl_end_phase(writer: *mut c_void, system: *const c_char) -> i32;
    pub fn logctl_end_tick(writer: *mut c_void, tick: u64) -> i32;
    pub fn logctl_discard_tick(writer: *mut c_void);
    pub fn logctl_rewind(writer: *mut c_void, tick: u64) -> i32;
    pub fn logctl_rewind_before(writer: *mut c_void, tick: u64) -> i32;
    pub fn logctl_mark_cut(writer: *mut c_void, cut: *const Cut) -> i32;
    pub fn logctl_unmark_cuts(writer: *mut c_void, from: u64) -> i32;
    pub fn logctl_confirm(writer: *mut c_void, tick: u64) -> i32;
    pub fn logctl_writer_hash(writer: *mut c_void, tick: u64, wait: bool, hash: *mut u64) -> i32;
    pub fn logctl_flush(writer: *mut c_void) -> i32;
    pub fn logctl_try_flush(writer: *mut c_void) -> i32;
    pub fn logctl_crash_flush(writer: *mut c_void, timeout_ms: u32) -> i32;
    pub fn logctl_lane(writer: *mut c_void, index: u32, lane: *mut *mut c_void) -> i32;
    pub fn logctl_join(writer: *mut c_void) -> i32;
    pub fn logctl_declare_struct(writer: *mut c_void, description: *const Struct,
        layout: *mut *const c_void) -> i32;
    pub fn logctl_set_structs(writer: *mut c_void, layout: *const c_void, rids: *const u64,
        structs: *const c_void, stride: usize, count: usize) -> i32;
    pub fn logctl_replace_structs(writer: *mut c_void, layout: *const c_void, rids: *const u64,
        structs: *const c_void, stride: usize, count: usize) -> i32;
}
