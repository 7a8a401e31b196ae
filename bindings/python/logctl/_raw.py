"""Written by bindings/generate.py from include/logctl.h, which describes each name."""

import ctypes as c
from typing import Any

MAX_KEYS = 65536
MAX_NAME_BYTES = 1024
MAX_STRING_BYTES = 16777216
MAX_ROWS = 268435456
MAX_RANK = 8
MAX_LANES = 1024
MAX_ROLLBACK_TICKS = 65536
RECENT_HASHES = 1024
MAX_RUNS = 1024
OK = 0
END = 1
DISCARDED = 2
AGAIN = 3
SKIPPED = 4
E_INVALID = -1
E_IO = -2
E_MEMORY = -3
E_BUSY = -4
E_MISSING = -5
E_FORMAT = -6
E_VERSION = -7
E_DAMAGED = -8
E_CHANGED = -9
E_RANGE = -10
E_LIMIT = -11
E_STOPPED = -12
BOOL = 1
I8 = 2
I16 = 3
I32 = 4
I64 = 5
U8 = 6
U16 = 7
U32 = 8
U64 = 9
F32 = 10
F64 = 11
STR = 12
TAG = 13
STRING_RIDS = 1
EVENTS = 2
WRITER_CLOSED = 0
WRITER_LIVE = 1
WRITER_DIED = 2
AS_VECTOR = 1
AS_RID = 2
AS_COSMETIC = 4
AS_REFERENCE = 8
CHANGE_CELL = 0
CHANGE_BORN = 1
CHANGE_DELETED = 2
CHANGE_CARRIED = 3
TOLERANCE_ABS = 0
TOLERANCE_REL = 1
TOLERANCE_ULP = 2
SORT_KEY = 0
SORT_ERROR = 1
NOT_FINITE = 1
ABSENT = 2
REASON_NONE = 0
REASON_CELLS = 1
REASON_SPAN = 2
INPUTS_UNKNOWN = 0
INPUTS_SAME = 1
INPUTS_DIFFER = 2
BLAME_NONE = 0
BLAME_PHASE = 1
BLAME_PHASES_DIFFER = 2
BLAME_NO_PHASES = 3
BLAME_ONE_SIDED = 4
BLAME_UNRECORDED = 5
BLAME_EARLIER = 6
BLAME_SCRATCH = 7
PATTERN_NONE = 0
PATTERN_LAST_BITS = 1
PATTERN_POINTER = 2
PATTERN_FILL = 3
PATTERN_CLOCK = 4
PATTERN_EXCHANGED = 5
PATTERN_BEHIND = 6
PATTERN_UNWRITTEN = 7
PATTERN_ZERO = 8
PATTERN_UNCHANGED = 9
PATTERN_PLANES = 10
PATTERN_ONE_ROW = 11
PATTERN_ALL_ROWS = 12
PATTERN_BALANCED = 13
GROWTH_NONE = 0
GROWTH_ROUND_OFF = 1
GROWTH_LEAP = 2
GROWTH_THRESHOLD = 3
GROWTH_UNKNOWN = 4
REPORT_TEXT = 0
REPORT_JSON = 1
REPORT_CSV = 2
REPORT_GROWTH = 3


class Str(c.Structure):
    _fields_ = [
        ("data", c.c_void_p),
        ("size", c.c_size_t),
    ]


class Value(c.Structure):
    _fields_ = [
        ("type", c.c_int),
        ("present", c.c_bool),
        ("as_", Str),
    ]


class TableInfo(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("flags", c.c_uint32),
        ("key_count", c.c_uint32),
        ("keys", c.POINTER(c.c_uint32)),
        ("rank", c.c_uint32),
        ("shape", c.POINTER(c.c_uint64)),
    ]


class Label(c.Structure):
    _fields_ = [
        ("value", c.c_int64),
        ("name", c.c_char_p),
    ]


class KeyInfo(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("column", c.c_char_p),
        ("table", c.c_uint32),
        ("type", c.c_int),
        ("system", c.c_char_p),
        ("system_order", c.c_uint32),
        ("precision", c.c_double),
        ("is_cosmetic", c.c_bool),
        ("vector", c.c_char_p),
        ("component", c.c_uint32),
        ("rank", c.c_uint32),
        ("shape", c.POINTER(c.c_uint64)),
        ("label_count", c.c_size_t),
        ("labels", c.POINTER(Label)),
        ("is_binary", c.c_bool),
        ("is_half", c.c_bool),
        ("scale", c.c_uint64),
        ("is_reference", c.c_bool),
        ("refers_to", c.c_char_p),
    ]


class Cut(c.Structure):
    _fields_ = [
        ("tick", c.c_uint64),
        ("rows", c.c_uint64),
        ("inside_line", c.c_bool),
    ]


class Loss(c.Structure):
    _fields_ = [
        ("first", c.c_uint64),
        ("last", c.c_uint64),
    ]


class Build(c.Structure):
    _fields_ = [
        ("first", c.c_uint64),
        ("last", c.c_uint64),
        ("facts", Str),
    ]


class WriterOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("buffer_bytes", c.c_size_t),
        ("flush_ms", c.c_uint32),
        ("keyframe_spacing", c.c_uint32),
        ("segment_values", c.c_uint64),
        ("keep_ticks", c.c_uint64),
        ("workers", c.c_uint32),
        ("rollback_ticks", c.c_uint32),
        ("keep_hashes", c.c_bool),
        ("unused", c.c_bool * 7),
        ("overwrite", c.c_bool),
        ("all_or_nothing", c.c_bool),
        ("resume", c.c_bool),
        ("in_memory", c.c_bool),
        ("has_keep_until", c.c_bool),
        ("keep_until", c.c_uint64),
    ]


class Counters(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("ticks", c.c_uint64),
        ("durable_ticks", c.c_uint64),
        ("buffered_bytes", c.c_uint64),
        ("stored_bytes", c.c_uint64),
        ("segments", c.c_uint64),
        ("keyframes", c.c_uint64),
        ("waits", c.c_uint64),
        ("wait_ns", c.c_uint64),
        ("refused", c.c_uint64),
    ]


class Precision(c.Structure):
    _fields_ = [
        ("keys", c.c_char_p),
        ("step", c.c_double),
    ]


class Watch(c.Structure):
    _fields_ = [
        ("addresses", c.c_uint64 * 2),
        ("size", c.c_uint64),
        ("is_copying", c.c_uint64),
        ("is_done", c.c_uint64),
        ("is_attached", c.c_uint64),
        ("events", c.c_char_p),
    ]


class LogInfo(c.Structure):
    _fields_ = [
        ("path", c.c_char_p),
        ("format_version", c.c_uint32),
        ("writer", c.c_int),
        ("tick_count", c.c_uint64),
        ("first_tick", c.c_uint64),
        ("last_tick", c.c_uint64),
        ("file_bytes", c.c_uint64),
        ("first_hashed_tick", c.c_uint64),
        ("first_unconfirmed", c.c_uint64),
        ("last_unconfirmed", c.c_uint64),
        ("refusal", c.c_char_p),
        ("refusal_tick", c.c_uint64),
        ("is_stale", c.c_bool),
        ("has_trail", c.c_bool),
        ("last_hashed_tick", c.c_uint64),
        ("part_count", c.c_size_t),
        ("parts", c.POINTER(c.c_char_p)),
        ("is_uneven", c.c_bool),
    ]


class Hashes(c.Structure):
    _fields_ = [
        ("count", c.c_size_t),
        ("ticks", c.POINTER(c.c_uint64)),
        ("hashes", c.POINTER(c.c_uint64)),
    ]


class HasherOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("from_", c.c_uint64),
        ("to", c.c_uint64),
        ("has_to", c.c_bool),
        ("keys", c.POINTER(c.c_char_p)),
        ("key_count", c.c_size_t),
        ("ignore", c.POINTER(c.c_char_p)),
        ("ignore_count", c.c_size_t),
    ]


class CursorOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("keys", c.POINTER(c.c_uint32)),
        ("key_count", c.c_size_t),
    ]


class Rows(c.Structure):
    _fields_ = [
        ("count", c.c_size_t),
        ("rids", c.POINTER(c.c_uint64)),
        ("names", c.POINTER(Str)),
    ]


class Column(c.Structure):
    _fields_ = [
        ("key", c.c_uint32),
        ("type", c.c_int),
        ("count", c.c_size_t),
        ("values", c.c_void_p),
        ("mask", c.POINTER(c.c_uint8)),
    ]


class Phase(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("ends_tick", c.c_bool),
    ]


class KeyChanges(c.Structure):
    _fields_ = [
        ("rows", Rows),
        ("before", Column),
        ("after", Column),
    ]


class TableChanges(c.Structure):
    _fields_ = [
        ("table", c.c_uint32),
        ("born", Rows),
        ("deleted", Rows),
    ]


class Changes(c.Structure):
    _fields_ = [
        ("key_count", c.c_size_t),
        ("keys", c.POINTER(KeyChanges)),
        ("table_count", c.c_size_t),
        ("tables", c.POINTER(TableChanges)),
    ]


class Field(c.Structure):
    _fields_ = [
        ("column", c.c_char_p),
        ("offset", c.c_size_t),
        ("size", c.c_size_t),
        ("type", c.c_int),
        ("flags", c.c_uint32),
        ("labels", c.POINTER(Label)),
        ("label_count", c.c_size_t),
    ]


class Struct(c.Structure):
    _fields_ = [
        ("table", c.c_char_p),
        ("struct_size", c.c_size_t),
        ("fields", c.POINTER(Field)),
        ("field_count", c.c_size_t),
    ]


class WindowOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("keys", c.POINTER(c.c_uint32)),
        ("key_count", c.c_size_t),
        ("rids", c.POINTER(c.c_uint64)),
        ("names", c.POINTER(Str)),
        ("rid_count", c.c_size_t),
        ("with_", c.POINTER(c.c_uint32)),
        ("with_count", c.c_size_t),
        ("without", c.POINTER(c.c_uint32)),
        ("without_count", c.c_size_t),
        ("start_at_from", c.c_bool),
        ("every", c.c_uint64),
        ("batch_bytes", c.c_size_t),
        ("progress", c.c_void_p),
        ("context", c.c_void_p),
        ("where", c.c_char_p),
        ("no_row_ticks", c.c_bool),
    ]


class Batch(c.Structure):
    _fields_ = [
        ("tick_count", c.c_size_t),
        ("ticks", c.POINTER(c.c_uint64)),
        ("offsets", c.POINTER(c.c_size_t)),
        ("row_ticks", c.POINTER(c.c_uint64)),
        ("rows", c.POINTER(Rows)),
        ("column_count", c.c_size_t),
        ("columns", c.POINTER(c.POINTER(Column))),
    ]


class WindowPart(c.Structure):
    _fields_ = [
        ("table", c.c_uint32),
        ("options", c.POINTER(WindowOptions)),
    ]


class FinderOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("condition", c.c_char_p),
        ("nan", c.c_bool),
        ("table", c.c_char_p),
        ("keys", c.POINTER(c.c_char_p)),
        ("key_count", c.c_size_t),
        ("limit", c.c_size_t),
        ("progress", c.c_void_p),
        ("context", c.c_void_p),
    ]


class TableRows(c.Structure):
    _fields_ = [
        ("table", c.c_uint32),
        ("rows", Rows),
    ]


class FoundCell(c.Structure):
    _fields_ = [
        ("table", c.c_uint32),
        ("key", c.c_uint32),
        ("rid", Value),
        ("value", Value),
    ]


class Finding(c.Structure):
    _fields_ = [
        ("tick", c.c_uint64),
        ("row_count", c.c_uint64),
        ("table_count", c.c_size_t),
        ("tables", c.POINTER(TableRows)),
        ("cell_count", c.c_size_t),
        ("cells", c.POINTER(FoundCell)),
    ]


class Change(c.Structure):
    _fields_ = [
        ("tick", c.c_uint64),
        ("kind", c.c_int),
        ("key", c.c_uint32),
        ("before", Value),
        ("after", Value),
        ("phase", c.c_char_p),
    ]


class HistoryOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("keys", c.POINTER(c.c_uint32)),
        ("key_count", c.c_size_t),
        ("phases", c.c_bool),
        ("progress", c.c_void_p),
        ("context", c.c_void_p),
    ]


class Point(c.Structure):
    _fields_ = [
        ("tick", c.c_uint64),
        ("value", c.c_double),
        ("joined", c.c_bool),
    ]


class Line(c.Structure):
    _fields_ = [
        ("count", c.c_size_t),
        ("points", c.POINTER(Point)),
    ]


class KeySeries(c.Structure):
    _fields_ = [
        ("key", c.c_uint32),
        ("least", Line),
        ("mean", Line),
        ("greatest", Line),
        ("cells", Line),
        ("not_finite", Line),
        ("not_finite_count", c.c_uint64),
        ("most_cells", c.c_uint64),
    ]


class Gap(c.Structure):
    _fields_ = [
        ("from_", c.c_uint64),
        ("to", c.c_uint64),
        ("message", c.c_char_p),
    ]


class Series(c.Structure):
    _fields_ = [
        ("tick_count", c.c_uint64),
        ("first_tick", c.c_uint64),
        ("last_tick", c.c_uint64),
        ("rows", Line),
        ("key_count", c.c_size_t),
        ("keys", c.POINTER(c.POINTER(KeySeries))),
        ("gap_count", c.c_size_t),
        ("gaps", c.POINTER(Gap)),
    ]


class SeriesOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("keys", c.POINTER(c.c_uint32)),
        ("key_count", c.c_size_t),
        ("rid", Value),
        ("buckets", c.c_size_t),
        ("progress", c.c_void_p),
        ("context", c.c_void_p),
    ]


class Tolerance(c.Structure):
    _fields_ = [
        ("keys", c.c_char_p),
        ("kind", c.c_int),
        ("bound", c.c_double),
    ]


class CompareOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("from_", c.c_uint64),
        ("to", c.c_uint64),
        ("has_to", c.c_bool),
        ("overlap", c.c_bool),
        ("common_ticks", c.c_bool),
        ("limit", c.c_size_t),
        ("progress", c.c_void_p),
        ("context", c.c_void_p),
        ("keys", c.POINTER(c.c_char_p)),
        ("key_count", c.c_size_t),
        ("ignore", c.POINTER(c.c_char_p)),
        ("ignore_count", c.c_size_t),
        ("tolerances", c.POINTER(Tolerance)),
        ("tolerance_count", c.c_size_t),
        ("offset", c.c_int64),
        ("follow", c.c_bool),
        ("cosmetic", c.c_bool),
        ("kept_hashes", c.c_bool),
        ("rids", c.POINTER(Value)),
        ("rid_count", c.c_size_t),
        ("sort", c.c_int),
    ]


class Difference(c.Structure):
    _fields_ = [
        ("key", c.POINTER(KeyInfo)),
        ("rid", Value),
        ("a", Value),
        ("b", Value),
        ("has_ulp", c.c_bool),
        ("ulp", c.c_uint64),
        ("row_in_a", c.c_bool),
        ("row_in_b", c.c_bool),
        ("label", c.c_char_p),
        ("key_a", c.POINTER(KeyInfo)),
        ("key_b", c.POINTER(KeyInfo)),
    ]


class KeyDivergence(c.Structure):
    _fields_ = [
        ("key", c.POINTER(KeyInfo)),
        ("is_event", c.c_bool),
        ("count", c.c_uint64),
        ("max_error", c.c_double),
        ("listed", c.c_size_t),
        ("differences", c.POINTER(c.POINTER(Difference))),
        ("unsized", c.c_uint32),
    ]


class Divergence(c.Structure):
    _fields_ = [
        ("tick", c.c_uint64),
        ("recorded_in_a", c.c_bool),
        ("recorded_in_b", c.c_bool),
        ("count", c.c_uint64),
        ("listed", c.c_size_t),
        ("differences", c.POINTER(c.POINTER(Difference))),
        ("row_count", c.c_uint64),
        ("max_error", c.c_double),
        ("key_count", c.c_size_t),
        ("keys", c.POINTER(c.POINTER(KeyDivergence))),
        ("hash_a", c.c_uint64),
        ("hash_b", c.c_uint64),
        ("unsized", c.c_uint32),
    ]


class RoundedKey(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("a", c.c_double),
        ("b", c.c_double),
    ]


class ComparisonInfo(c.Structure):
    _fields_ = [
        ("tick_count", c.c_uint64),
        ("first_tick", c.c_uint64),
        ("last_tick", c.c_uint64),
        ("spans_differ", c.c_bool),
        ("span_tick", c.c_uint64),
        ("span_in_a", c.c_bool),
        ("equal_count", c.c_uint64),
        ("first_equal", c.c_uint64),
        ("last_equal", c.c_uint64),
        ("rounded_count", c.c_size_t),
        ("rounded", c.POINTER(c.POINTER(RoundedKey))),
        ("cosmetic_count", c.c_size_t),
        ("keys_chosen", c.c_bool),
        ("undecided_count", c.c_uint64),
        ("first_undecided", c.c_uint64),
        ("rids_not_found", c.c_size_t),
        ("options", c.POINTER(CompareOptions)),
    ]


class Run(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("log", c.c_void_p),
        ("name", c.c_char_p),
        ("count", c.c_size_t),
        ("ticks", c.POINTER(c.c_uint64)),
        ("hashes", c.POINTER(c.c_uint64)),
        ("keys", c.POINTER(c.c_char_p)),
        ("key_count", c.c_size_t),
        ("ignore", c.POINTER(c.c_char_p)),
        ("ignore_count", c.c_size_t),
        ("events_sorted", c.c_bool),
    ]


class RunInfo(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("log", c.c_void_p),
        ("first_tick", c.c_uint64),
        ("last_tick", c.c_uint64),
        ("refusal", c.c_char_p),
        ("refusal_tick", c.c_uint64),
        ("may_be_cut", c.c_bool),
        ("is_unconfirmed", c.c_bool),
        ("part", c.c_char_p),
    ]


class MetaDifference(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("a", c.c_char_p),
        ("b", c.c_char_p),
    ]


class RowPast(c.Structure):
    _fields_ = [
        ("cell", c.POINTER(Difference)),
        ("run", c.POINTER(RunInfo)),
        ("table", c.c_char_p),
        ("from_", c.c_uint64),
        ("count", c.c_size_t),
        ("changes", c.POINTER(c.POINTER(Change))),
    ]


class PhaseDivergence(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("name_a", c.c_char_p),
        ("name_b", c.c_char_p),
        ("previous", c.c_char_p),
        ("divergence", c.POINTER(Divergence)),
        ("scratch_phase", c.c_char_p),
        ("scratch_key", c.POINTER(KeyInfo)),
        ("move", c.c_size_t),
        ("occurrence", c.c_size_t),
        ("occurrences", c.c_size_t),
        ("trail_key_count", c.c_size_t),
        ("trail_keys", c.POINTER(c.POINTER(KeyInfo))),
    ]


class RowOrder(c.Structure):
    _fields_ = [
        ("table", c.c_char_p),
        ("tick", c.c_uint64),
        ("phase", c.c_char_p),
    ]


class RelabelledRow(c.Structure):
    _fields_ = [
        ("table", c.POINTER(TableInfo)),
        ("a", Value),
        ("b", Value),
    ]


class Pattern(c.Structure):
    _fields_ = [
        ("kind", c.c_int),
        ("in_a", c.c_bool),
        ("in_b", c.c_bool),
        ("is_event", c.c_bool),
        ("key", c.POINTER(KeyInfo)),
        ("count", c.c_uint64),
        ("row_count", c.c_uint64),
        ("ticks", c.c_uint64),
    ]


class Verdict(c.Structure):
    _fields_ = [
        ("reason", c.c_int),
        ("tick", c.c_uint64),
        ("dt", c.c_double),
        ("a", c.POINTER(RunInfo)),
        ("b", c.POINTER(RunInfo)),
        ("compared", c.POINTER(ComparisonInfo)),
        ("divergence", c.POINTER(Divergence)),
        ("system", c.c_char_p),
        ("inputs", c.c_int),
        ("input_tick", c.c_uint64),
        ("meta_count", c.c_size_t),
        ("meta", c.POINTER(c.POINTER(MetaDifference))),
        ("past", c.POINTER(RowPast)),
        ("blame", c.c_int),
        ("phase", c.POINTER(PhaseDivergence)),
        ("largest", c.POINTER(Difference)),
        ("largest_error", c.c_double),
        ("cut_a", c.POINTER(Cut)),
        ("cut_b", c.POINTER(Cut)),
        ("order", c.POINTER(RowOrder)),
        ("relabelled_count", c.c_uint64),
        ("relabelled_listed", c.c_size_t),
        ("relabelled", c.POINTER(c.POINTER(RelabelledRow))),
        ("pattern", c.POINTER(Pattern)),
        ("trail_key_count", c.c_size_t),
        ("trail_keys", c.POINTER(c.POINTER(KeyInfo))),
    ]


class Stretch(c.Structure):
    _fields_ = [
        ("from_", c.c_uint64),
        ("to", c.c_uint64),
        ("converged", c.c_bool),
        ("converged_at", c.c_uint64),
    ]


class KeySpread(c.Structure):
    _fields_ = [
        ("key", c.POINTER(KeyInfo)),
        ("onset", c.c_uint64),
        ("last_tick", c.c_uint64),
        ("tick_count", c.c_uint64),
        ("most_cells", c.c_uint64),
        ("max_error", c.c_double),
        ("unsized", c.c_uint32),
        ("rel_error", c.c_double),
        ("rms_error", c.c_double),
    ]


class Jump(c.Structure):
    _fields_ = [
        ("tick", c.c_uint64),
        ("key", c.POINTER(KeyInfo)),
        ("phase", c.c_char_p),
        ("occurrence", c.c_size_t),
        ("occurrences", c.c_size_t),
        ("before", c.c_double),
        ("after", c.c_double),
        ("unsized", c.c_uint32),
        ("glob", c.c_char_p),
        ("tolerance", c.c_double),
        ("recorded_in_both", c.c_bool),
        ("has_previous", c.c_bool),
        ("previous_tick", c.c_uint64),
        ("table", c.POINTER(TableInfo)),
        ("rows", c.c_uint64),
        ("listed", c.c_size_t),
        ("rids", c.POINTER(Value)),
        ("rank", c.c_uint32),
        ("box_from", c.POINTER(c.c_uint64)),
        ("box_to", c.POINTER(c.c_uint64)),
    ]


class Spread(c.Structure):
    _fields_ = [
        ("step_tick", c.c_uint64),
        ("step", c.POINTER(Divergence)),
        ("reason", c.c_int),
        ("tick", c.c_uint64),
        ("compared", c.POINTER(ComparisonInfo)),
        ("tick_count", c.c_uint64),
        ("most_rows", c.c_uint64),
        ("most_rows_tick", c.c_uint64),
        ("max_error", c.c_double),
        ("max_error_tick", c.c_uint64),
        ("max_error_key", c.POINTER(KeyInfo)),
        ("stretch_count", c.c_uint64),
        ("stretches_listed", c.c_size_t),
        ("stretches", c.POINTER(Stretch)),
        ("last_stretch", Stretch),
        ("first_count", c.c_uint64),
        ("first_listed", c.c_size_t),
        ("first_differences", c.POINTER(c.POINTER(Difference))),
        ("key_count", c.c_size_t),
        ("keys", c.POINTER(c.POINTER(KeySpread))),
        ("not_finite_key", c.POINTER(KeyInfo)),
        ("not_finite_tick", c.c_uint64),
        ("absent_key", c.POINTER(KeyInfo)),
        ("absent_tick", c.c_uint64),
        ("hashed_count", c.c_uint64),
        ("a", c.POINTER(RunInfo)),
        ("b", c.POINTER(RunInfo)),
        ("growth", c.c_int),
        ("jump", c.POINTER(Jump)),
    ]


class Period(c.Structure):
    _fields_ = [
        ("from_", c.c_uint64),
        ("to", c.c_uint64),
        ("differing", c.c_uint64),
        ("hashed", c.c_uint64),
        ("undecided", c.c_uint64),
        ("most_rows", c.c_uint64),
        ("max_error", c.c_double),
        ("unsized", c.c_uint32),
        ("follows", c.c_bool),
    ]


class Timeline(c.Structure):
    _fields_ = [
        ("count", c.c_size_t),
        ("periods", c.POINTER(Period)),
        ("reached", c.c_uint64),
    ]


class PhaseMove(c.Structure):
    _fields_ = [
        ("names", c.c_char_p * 2),
        ("moves", c.c_bool * 2),
        ("is_even", c.c_bool),
        ("is_alone", c.c_bool),
    ]


class Moment(c.Structure):
    _fields_ = [
        ("tick", c.c_uint64),
        ("cursors", c.c_void_p * 2),
        ("recorded", c.c_bool * 2),
        ("move_count", c.c_size_t),
        ("moves", c.POINTER(PhaseMove)),
        ("made", c.c_size_t),
        ("not_compared", c.c_char_p),
    ]


class KeyMask(c.Structure):
    _fields_ = [
        ("key", c.POINTER(KeyInfo)),
        ("mask", c.POINTER(c.c_uint8)),
    ]


class PairedRows(c.Structure):
    _fields_ = [
        ("count", c.c_size_t),
        ("rows", c.POINTER(Rows) * 2),
        ("indexes", c.POINTER(c.c_uint32) * 2),
        ("not_finite", c.c_uint64 * 2),
        ("errors", c.POINTER(c.c_double)),
        ("differing", c.c_uint64),
        ("key_count", c.c_size_t),
        ("keys", c.POINTER(KeyMask)),
    ]


class Split(c.Structure):
    _fields_ = [
        ("tick", c.c_uint64),
        ("reason", c.c_int),
        ("key", c.POINTER(KeyInfo)),
        ("group_count", c.c_uint32),
        ("largest", c.c_uint32),
        ("groups", c.POINTER(c.c_uint32)),
        ("may_be_cut", c.c_bool),
        ("is_unconfirmed", c.c_bool),
        ("may_be_earlier", c.c_bool),
    ]


class Grouping(c.Structure):
    _fields_ = [
        ("run_count", c.c_size_t),
        ("split_count", c.c_size_t),
        ("splits", c.POINTER(c.POINTER(Split))),
        ("group_count", c.c_uint32),
        ("groups", c.POINTER(c.c_uint32)),
        ("rounded", c.c_bool),
        ("refused", c.c_bool),
    ]


class ReportOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("format", c.c_int),
        ("hex_rids", c.c_bool),
        ("terminal", c.c_bool),
        ("typed", c.c_bool),
        ("has_limit", c.c_bool),
        ("limit", c.c_size_t),
        ("write", c.c_void_p),
        ("sink", c.c_void_p),
        ("omits_next", c.c_bool),
        ("reading", c.POINTER(c.c_char_p)),
    ]


class CopyOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("resume", c.c_bool),
        ("progress", c.c_void_p),
        ("context", c.c_void_p),
        ("overlay", c.c_void_p),
        ("trail", c.c_bool),
    ]


class Sizes(c.Structure):
    _fields_ = [
        ("key_bytes", c.POINTER(c.c_uint64)),
        ("table_bytes", c.POINTER(c.c_uint64)),
        ("tick_bytes", c.c_uint64),
        ("keyframe_count", c.c_size_t),
        ("keyframe_ticks", c.POINTER(c.c_uint64)),
    ]


class Damage(c.Structure):
    _fields_ = [
        ("message", c.c_char_p),
        ("loses_ticks", c.c_bool),
        ("first_tick", c.c_uint64),
        ("last_tick", c.c_uint64),
        ("loses_more", c.c_bool),
    ]


class CheckOptions(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("report", c.c_void_p),
        ("progress", c.c_void_p),
        ("context", c.c_void_p),
    ]


# The result, then the arguments. A result of c_int is a logctl_status.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "logctl_error": (c.c_char_p,),
    "logctl_version": (c.c_char_p,),
    "logctl_type_name": (c.c_char_p, c.c_int),
    "logctl_type_parse": (c.c_int, c.c_char_p, c.c_void_p),
    "logctl_type_size": (c.c_size_t, c.c_int),
    "logctl_key_matches": (c.c_bool, c.c_void_p, c.c_char_p),
    "logctl_table_count": (c.c_uint32, c.c_void_p),
    "logctl_key_count": (c.c_uint32, c.c_void_p),
    "logctl_table_at": (c.POINTER(TableInfo), c.c_void_p, c.c_uint32),
    "logctl_key_at": (c.POINTER(KeyInfo), c.c_void_p, c.c_uint32),
    "logctl_find_table": (c.c_int, c.c_void_p, c.c_char_p, c.c_void_p),
    "logctl_find_key": (c.c_int, c.c_void_p, c.c_char_p, c.c_void_p),
    "logctl_meta_name": (c.c_char_p, c.c_void_p, c.c_uint32),
    "logctl_meta": (c.c_char_p, c.c_void_p, c.c_char_p),
    "logctl_find_cut": (c.c_bool, c.c_void_p, c.c_uint64, c.c_void_p),
    "logctl_find_loss": (c.c_bool, c.c_void_p, c.c_uint64, c.c_void_p),
    "logctl_find_build": (None, c.c_void_p, c.c_uint64, c.c_void_p),
    "logctl_phase_name": (c.c_char_p, c.c_void_p, c.c_uint32),
    "logctl_writer_open": (c.c_int, c.c_char_p, c.c_void_p, c.c_void_p),
    "logctl_writer_open_stream": (c.c_int, c.c_int, c.c_void_p, c.c_void_p),
    "logctl_writer_open_built": (c.c_int, c.c_char_p, c.c_char_p, c.c_void_p, c.c_void_p),
    "logctl_writer_open_stream_built": (c.c_int, c.c_char_p, c.c_int, c.c_void_p, c.c_void_p),
    "logctl_writer_open_callback_built": (c.c_int, c.c_char_p, c.c_void_p, c.c_void_p, c.c_void_p,
                                          c.c_void_p),
    "logctl_writer_close": (c.c_int, c.c_void_p),
    "logctl_writer_close_or_remove": (c.c_int, c.c_void_p),
    "logctl_writer_codebook": (c.c_void_p, c.c_void_p),
    "logctl_writer_last_tick": (c.c_bool, c.c_void_p, c.c_void_p),
    "logctl_writer_counters": (None, c.c_void_p, c.c_void_p),
    "logctl_declare_table": (c.c_int, c.c_void_p, c.c_char_p, c.c_uint32, c.c_void_p),
    "logctl_declare_key": (c.c_int, c.c_void_p, c.c_char_p, c.c_int, c.c_void_p),
    "logctl_declare_system": (c.c_int, c.c_void_p, c.c_uint32, c.c_char_p, c.c_uint32),
    "logctl_declare_precision": (c.c_int, c.c_void_p, c.c_uint32, c.c_double),
    "logctl_set_precisions": (c.c_int, c.c_void_p, c.c_void_p, c.c_size_t),
    "logctl_declare_cosmetic": (c.c_int, c.c_void_p, c.c_uint32),
    "logctl_declare_vector": (c.c_int, c.c_void_p, c.c_char_p, c.c_int, c.c_void_p, c.c_uint32,
                              c.c_void_p),
    "logctl_declare_grid": (c.c_int, c.c_void_p, c.c_uint32, c.c_void_p, c.c_uint32),
    "logctl_declare_labels": (c.c_int, c.c_void_p, c.c_uint32, c.c_void_p, c.c_size_t),
    "logctl_declare_binary": (c.c_int, c.c_void_p, c.c_uint32),
    "logctl_declare_half": (c.c_int, c.c_void_p, c.c_uint32),
    "logctl_declare_reference": (c.c_int, c.c_void_p, c.c_uint32, c.c_char_p),
    "logctl_declare_fixed": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64),
    "logctl_set_meta": (c.c_int, c.c_void_p, c.c_char_p, c.c_char_p),
    "logctl_set": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64, c.c_void_p),
    "logctl_set_f32": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64, c.c_float),
    "logctl_set_f64": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64, c.c_double),
    "logctl_set_int": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64, c.c_int64),
    "logctl_set_uint": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64, c.c_uint64),
    "logctl_set_str": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64, c.c_void_p, c.c_size_t),
    "logctl_set_column": (c.c_int, c.c_void_p, c.c_uint32, c.c_void_p, c.c_void_p, c.c_void_p,
                          c.c_size_t),
    "logctl_set_strided": (c.c_int, c.c_void_p, c.c_uint32, c.c_void_p, c.c_void_p, c.c_ssize_t,
                           c.c_void_p, c.c_size_t),
    "logctl_set_block": (c.c_int, c.c_void_p, c.c_uint32, c.c_void_p, c.c_void_p, c.c_void_p,
                         c.c_void_p),
    "logctl_unset": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64),
    "logctl_delete": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64),
    "logctl_clear": (c.c_int, c.c_void_p, c.c_uint32),
    "logctl_replace_rows": (c.c_int, c.c_void_p, c.c_uint32, c.c_void_p, c.c_size_t),
    "logctl_string_rid": (c.c_int, c.c_void_p, c.c_void_p, c.c_size_t, c.c_void_p),
    "logctl_emit": (c.c_int, c.c_void_p, c.c_uint32, c.c_size_t, c.c_void_p),
    "logctl_refuse": (None, c.c_void_p, c.c_char_p),
    "logctl_end_phase": (c.c_int, c.c_void_p, c.c_char_p),
    "logctl_end_tick": (c.c_int, c.c_void_p, c.c_uint64),
    "logctl_discard_tick": (None, c.c_void_p),
    "logctl_rewind": (c.c_int, c.c_void_p, c.c_uint64),
    "logctl_rewind_before": (c.c_int, c.c_void_p, c.c_uint64),
    "logctl_mark_cut": (c.c_int, c.c_void_p, c.c_void_p),
    "logctl_unmark_cuts": (c.c_int, c.c_void_p, c.c_uint64),
    "logctl_confirm": (c.c_int, c.c_void_p, c.c_uint64),
    "logctl_writer_hash": (c.c_int, c.c_void_p, c.c_uint64, c.c_bool, c.c_void_p),
    "logctl_flush": (c.c_int, c.c_void_p),
    "logctl_try_flush": (c.c_int, c.c_void_p),
    "logctl_crash_flush": (c.c_int, c.c_void_p, c.c_uint32),
    "logctl_lane": (c.c_int, c.c_void_p, c.c_uint32, c.c_void_p),
    "logctl_join": (c.c_int, c.c_void_p),
    "logctl_set_tracer": (None, c.c_void_p),
    "logctl_open": (c.c_int, c.c_char_p, c.c_void_p),
    "logctl_duplicate": (c.c_int, c.c_void_p, c.c_void_p),
    "logctl_close": (None, c.c_void_p),
    "logctl_refresh": (c.c_int, c.c_void_p),
    "logctl_hold": (c.c_int, c.c_void_p, c.c_void_p, c.c_uint64),
    "logctl_set_workers": (None, c.c_void_p, c.c_uint32),
    "logctl_worker_count": (c.c_uint32, c.c_void_p),
    "logctl_info": (c.POINTER(LogInfo), c.c_void_p),
    "logctl_log_codebook": (c.c_void_p, c.c_void_p),
    "logctl_read_hashes": (c.c_int, c.c_void_p, c.c_uint64, c.c_void_p),
    "logctl_hasher_open": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p),
    "logctl_hasher_next": (c.c_int, c.c_void_p, c.c_void_p),
    "logctl_hasher_close": (None, c.c_void_p),
    "logctl_find_keyframe": (c.c_int, c.c_void_p, c.c_uint64, c.c_void_p),
    "logctl_cursor_open": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p),
    "logctl_cursor_close": (None, c.c_void_p),
    "logctl_cursor_seek": (c.c_int, c.c_void_p, c.c_uint64),
    "logctl_cursor_step": (c.c_int, c.c_void_p),
    "logctl_cursor_seek_phase": (c.c_int, c.c_void_p, c.c_uint64),
    "logctl_cursor_step_phase": (c.c_int, c.c_void_p),
    "logctl_cursor_phase": (Phase, c.c_void_p),
    "logctl_cursor_tick": (c.c_uint64, c.c_void_p),
    "logctl_cursor_hash": (c.c_uint64, c.c_void_p),
    "logctl_cursor_rows": (c.c_int, c.c_void_p, c.c_uint32, c.c_void_p),
    "logctl_cursor_column": (c.c_int, c.c_void_p, c.c_uint32, c.c_void_p),
    "logctl_column_value": (Value, c.c_void_p, c.c_size_t),
    "logctl_cursor_cell": (c.c_int, c.c_void_p, c.c_uint32, Value, c.c_void_p),
    "logctl_cursor_changes": (c.c_int, c.c_void_p, c.c_void_p),
    "logctl_declare_struct": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p),
    "logctl_set_structs": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_size_t,
                           c.c_size_t),
    "logctl_replace_structs": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p,
                               c.c_size_t, c.c_size_t),
    "logctl_cursor_structs": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_size_t, c.c_size_t,
                              c.c_void_p),
    "logctl_window_open": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64, c.c_uint64, c.c_void_p,
                           c.c_void_p),
    "logctl_window_close": (None, c.c_void_p),
    "logctl_window_next": (c.c_int, c.c_void_p, c.c_void_p),
    "logctl_window_stretch": (None, c.c_void_p, c.c_uint64, c.c_void_p),
    "logctl_window_open_parts": (c.c_int, c.c_void_p, c.c_void_p, c.c_size_t, c.c_uint64,
                                 c.c_uint64, c.c_void_p),
    "logctl_window_batch": (c.POINTER(Batch), c.c_void_p, c.c_size_t),
    "logctl_condition_table": (c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p),
    "logctl_finder_open": (c.c_int, c.c_void_p, c.c_uint64, c.c_uint64, c.c_void_p, c.c_void_p),
    "logctl_finder_close": (None, c.c_void_p),
    "logctl_finder_next": (c.c_int, c.c_void_p, c.c_void_p),
    "logctl_history_open": (c.c_int, c.c_void_p, c.c_uint32, Value, c.c_uint64, c.c_uint64,
                            c.c_void_p, c.c_void_p),
    "logctl_history_close": (None, c.c_void_p),
    "logctl_history_next": (c.c_int, c.c_void_p, c.c_void_p),
    "logctl_read_series": (c.c_int, c.c_void_p, c.c_uint32, c.c_uint64, c.c_uint64, c.c_void_p,
                           c.c_void_p),
    "logctl_series_free": (None, c.c_void_p),
    "logctl_compare_open": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p),
    "logctl_hash_list_read": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p),
    "logctl_hash_list_free": (None, c.c_void_p),
    "logctl_compare_open_runs": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p),
    "logctl_compare_close": (None, c.c_void_p),
    "logctl_compare_next": (c.c_int, c.c_void_p, c.c_void_p),
    "logctl_compare_info": (c.POINTER(ComparisonInfo), c.c_void_p),
    "logctl_compare_verdict": (c.c_int, c.c_void_p, c.c_bool, c.c_void_p),
    "logctl_compare_spread": (c.c_int, c.c_void_p, c.c_void_p),
    "logctl_compare_timeline": (c.c_int, c.c_void_p, c.c_uint64, c.c_void_p),
    "logctl_pair_open": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p),
    "logctl_pair_close": (None, c.c_void_p),
    "logctl_pair_chooses": (c.c_bool, c.c_void_p, c.c_void_p),
    "logctl_pair_seek": (c.c_int, c.c_void_p, c.c_uint64, c.c_size_t, c.c_void_p),
    "logctl_pair_rows": (c.c_int, c.c_void_p, c.c_char_p, c.c_void_p),
    "logctl_group_runs": (c.c_int, c.c_void_p, c.c_size_t, c.c_void_p, c.c_void_p),
    "logctl_grouping_free": (None, c.c_void_p),
    "logctl_report_verdict": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p),
    "logctl_report_spread": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p),
    "logctl_report_grouping": (c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p),
    "logctl_report_free": (None, c.c_void_p),
    "logctl_copy": (c.c_int, c.c_void_p, c.c_uint64, c.c_uint64, c.c_void_p, c.c_void_p),
    "logctl_copy_stream": (c.c_int, c.c_void_p, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p),
    "logctl_truncate": (c.c_int, c.c_char_p, c.c_uint64),
    "logctl_prune": (c.c_int, c.c_char_p, c.c_uint64),
    "logctl_prune_cells": (c.c_int, c.c_char_p, c.c_uint64),
    "logctl_measure": (c.c_int, c.c_void_p, c.c_void_p),
    "logctl_verify": (c.c_int, c.c_char_p, c.c_void_p),
    "logctl_salvage": (c.c_int, c.c_char_p, c.c_void_p, c.c_void_p),
}
