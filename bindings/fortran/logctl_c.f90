! Written by bindings/generate.py from include/logctl.h, which describes each name.
module logctl_c
    use, intrinsic :: iso_c_binding
    implicit none

    integer(c_int), parameter :: LOGCTL_MAX_KEYS = 65536
    integer(c_int), parameter :: LOGCTL_MAX_NAME_BYTES = 1024
    integer(c_int), parameter :: LOGCTL_MAX_STRING_BYTES = 16777216
    integer(c_int), parameter :: LOGCTL_MAX_ROWS = 268435456
    integer(c_int), parameter :: LOGCTL_MAX_RANK = 8
    integer(c_int), parameter :: LOGCTL_MAX_LANES = 1024
    integer(c_int), parameter :: LOGCTL_MAX_ROLLBACK_TICKS = 65536
    integer(c_int), parameter :: LOGCTL_RECENT_HASHES = 1024
    integer(c_int), parameter :: LOGCTL_MAX_RUNS = 1024
    integer(c_int), parameter :: LOGCTL_OK = 0
    integer(c_int), parameter :: LOGCTL_END = 1
    integer(c_int), parameter :: LOGCTL_DISCARDED = 2
    integer(c_int), parameter :: LOGCTL_AGAIN = 3
    integer(c_int), parameter :: LOGCTL_SKIPPED = 4
    integer(c_int), parameter :: LOGCTL_E_INVALID = -1
    integer(c_int), parameter :: LOGCTL_E_IO = -2
    integer(c_int), parameter :: LOGCTL_E_MEMORY = -3
    integer(c_int), parameter :: LOGCTL_E_BUSY = -4
    integer(c_int), parameter :: LOGCTL_E_MISSING = -5
    integer(c_int), parameter :: LOGCTL_E_FORMAT = -6
    integer(c_int), parameter :: LOGCTL_E_VERSION = -7
    integer(c_int), parameter :: LOGCTL_E_DAMAGED = -8
    integer(c_int), parameter :: LOGCTL_E_CHANGED = -9
    integer(c_int), parameter :: LOGCTL_E_RANGE = -10
    integer(c_int), parameter :: LOGCTL_E_LIMIT = -11
    integer(c_int), parameter :: LOGCTL_E_STOPPED = -12
    integer(c_int), parameter :: LOGCTL_BOOL = 1
    integer(c_int), parameter :: LOGCTL_I8 = 2
    integer(c_int), parameter :: LOGCTL_I16 = 3
    integer(c_int), parameter :: LOGCTL_I32 = 4
    integer(c_int), parameter :: LOGCTL_I64 = 5
    integer(c_int), parameter :: LOGCTL_U8 = 6
    integer(c_int), parameter :: LOGCTL_U16 = 7
    integer(c_int), parameter :: LOGCTL_U32 = 8
    integer(c_int), parameter :: LOGCTL_U64 = 9
    integer(c_int), parameter :: LOGCTL_F32 = 10
    integer(c_int), parameter :: LOGCTL_F64 = 11
    integer(c_int), parameter :: LOGCTL_STR = 12
    integer(c_int), parameter :: LOGCTL_TAG = 13
    integer(c_int), parameter :: LOGCTL_STRING_RIDS = 1
    integer(c_int), parameter :: LOGCTL_EVENTS = 2
    integer(c_int), parameter :: LOGCTL_AS_VECTOR = 1
    integer(c_int), parameter :: LOGCTL_AS_RID = 2
    integer(c_int), parameter :: LOGCTL_AS_COSMETIC = 4
    integer(c_int), parameter :: LOGCTL_AS_REFERENCE = 8

    type, bind(c) :: logctl_label
        integer(c_int64_t) :: value = 0
        type(c_ptr) :: name = c_null_ptr
    end type logctl_label

    type, bind(c) :: logctl_cut
        integer(c_int64_t) :: tick = 0
        integer(c_int64_t) :: rows = 0
        logical(c_bool) :: inside_line = .false.
    end type logctl_cut

    type, bind(c) :: logctl_writer_options
        integer(c_size_t) :: size = 0
        integer(c_size_t) :: buffer_bytes = 0
        integer(c_int32_t) :: flush_ms = 0
        integer(c_int32_t) :: keyframe_spacing = 0
        integer(c_int64_t) :: segment_values = 0
        integer(c_int64_t) :: keep_ticks = 0
        integer(c_int32_t) :: workers = 0
        integer(c_int32_t) :: rollback_ticks = 0
        logical(c_bool) :: keep_hashes = .false.
        logical(c_bool) :: unused(7) = .false.
        logical(c_bool) :: overwrite = .false.
        logical(c_bool) :: all_or_nothing = .false.
        logical(c_bool) :: resume = .false.
        logical(c_bool) :: in_memory = .false.
        logical(c_bool) :: has_keep_until = .false.
        integer(c_int64_t) :: keep_until = 0
    end type logctl_writer_options

    type, bind(c) :: logctl_counters
        integer(c_size_t) :: size = 0
        integer(c_int64_t) :: ticks = 0
        integer(c_int64_t) :: durable_ticks = 0
        integer(c_int64_t) :: buffered_bytes = 0
        integer(c_int64_t) :: stored_bytes = 0
        integer(c_int64_t) :: segments = 0
        integer(c_int64_t) :: keyframes = 0
        integer(c_int64_t) :: waits = 0
        integer(c_int64_t) :: wait_ns = 0
        integer(c_int64_t) :: refused = 0
    end type logctl_counters

    type, bind(c) :: logctl_precision
        type(c_ptr) :: keys = c_null_ptr
        real(c_double) :: step = 0
    end type logctl_precision

    type, bind(c) :: logctl_field
        type(c_ptr) :: column = c_null_ptr
        integer(c_size_t) :: offset = 0
        integer(c_size_t) :: size = 0
        integer(c_int) :: type = 0
        integer(c_int32_t) :: flags = 0
        type(c_ptr) :: labels = c_null_ptr
        integer(c_size_t) :: label_count = 0
    end type logctl_field

    type, bind(c) :: logctl_struct
        type(c_ptr) :: table = c_null_ptr
        integer(c_size_t) :: struct_size = 0
        type(c_ptr) :: fields = c_null_ptr
        integer(c_size_t) :: field_count = 0
    end type logctl_struct

    interface
        function logctl_error() bind(c)
            import
            type(c_ptr) :: logctl_error
        end function logctl_error
        function logctl_version() bind(c)
            import
            type(c_ptr) :: logctl_version
        end function logctl_version
        function logctl_writer_open(path, options, writer) bind(c)
            import
            character(kind=c_char), intent(in) :: path(*)
            type(logctl_writer_options), intent(in), optional :: options
            type(c_ptr), intent(inout), optional :: writer
            integer(c_int) :: logctl_writer_open
        end function logctl_writer_open
        function logctl_writer_open_stream(fd, options, writer) bind(c)
            import
            integer(c_int), value :: fd
            type(logctl_writer_options), intent(in), optional :: options
            type(c_ptr), intent(inout), optional :: writer
            integer(c_int) :: logctl_writer_open_stream
        end function logctl_writer_open_stream
        function logctl_writer_open_built(facts, path, options, writer) bind(c)
            import
            character(kind=c_char), intent(in) :: facts(*)
            character(kind=c_char), intent(in) :: path(*)
            type(logctl_writer_options), intent(in), optional :: options
            type(c_ptr), intent(inout), optional :: writer
            integer(c_int) :: logctl_writer_open_built
        end function logctl_writer_open_built
        function logctl_writer_open_stream_built(facts, fd, options, writer) bind(c)
            import
            character(kind=c_char), intent(in) :: facts(*)
            integer(c_int), value :: fd
            type(logctl_writer_options), intent(in), optional :: options
            type(c_ptr), intent(inout), optional :: writer
            integer(c_int) :: logctl_writer_open_stream_built
        end function logctl_writer_open_stream_built
        function logctl_writer_open_callback_built(facts, write, sink, options, writer) bind(c)
            import
            character(kind=c_char), intent(in) :: facts(*)
            type(c_ptr), value :: write
            type(c_ptr), value :: sink
            type(logctl_writer_options), intent(in), optional :: options
            type(c_ptr), intent(inout), optional :: writer
            integer(c_int) :: logctl_writer_open_callback_built
        end function logctl_writer_open_callback_built
        function logctl_writer_close(writer) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int) :: logctl_writer_close
        end function logctl_writer_close
        function logctl_writer_close_or_remove(writer) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int) :: logctl_writer_close_or_remove
        end function logctl_writer_close_or_remove
        function logctl_writer_codebook(writer) bind(c)
            import
            type(c_ptr), value :: writer
            type(c_ptr) :: logctl_writer_codebook
        end function logctl_writer_codebook
        function logctl_writer_last_tick(writer, tick) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int64_t), intent(inout), optional :: tick
            logical(c_bool) :: logctl_writer_last_tick
        end function logctl_writer_last_tick
        subroutine logctl_writer_counters(writer, counters) bind(c)
            import
            type(c_ptr), value :: writer
            type(logctl_counters), intent(inout), optional :: counters
        end subroutine logctl_writer_counters
        function logctl_declare_table(writer, name, flags, table) bind(c)
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int32_t), value :: flags
            integer(c_int32_t), intent(inout), optional :: table
            integer(c_int) :: logctl_declare_table
        end function logctl_declare_table
        function logctl_declare_key(writer, name, type, key) bind(c)
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), value :: type
            integer(c_int32_t), intent(inout), optional :: key
            integer(c_int) :: logctl_declare_key
        end function logctl_declare_key
        function logctl_declare_system(writer, key, system, order) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            character(kind=c_char), intent(in) :: system(*)
            integer(c_int32_t), value :: order
            integer(c_int) :: logctl_declare_system
        end function logctl_declare_system
        function logctl_declare_precision(writer, key, step) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            real(c_double), value :: step
            integer(c_int) :: logctl_declare_precision
        end function logctl_declare_precision
        function logctl_set_precisions(writer, precisions, count) bind(c)
            import
            type(c_ptr), value :: writer
            type(logctl_precision), intent(in), optional :: precisions
            integer(c_size_t), value :: count
            integer(c_int) :: logctl_set_precisions
        end function logctl_set_precisions
        function logctl_declare_cosmetic(writer, key) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int) :: logctl_declare_cosmetic
        end function logctl_declare_cosmetic
        function logctl_declare_vector(writer, name, type, shape, rank, first) bind(c)
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), value :: type
            integer(c_int64_t), intent(in), optional :: shape(*)
            integer(c_int32_t), value :: rank
            integer(c_int32_t), intent(inout), optional :: first
            integer(c_int) :: logctl_declare_vector
        end function logctl_declare_vector
        function logctl_declare_grid(writer, table, shape, rank) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: table
            integer(c_int64_t), intent(in), optional :: shape(*)
            integer(c_int32_t), value :: rank
            integer(c_int) :: logctl_declare_grid
        end function logctl_declare_grid
        function logctl_declare_labels(writer, key, labels, count) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            type(logctl_label), intent(in), optional :: labels
            integer(c_size_t), value :: count
            integer(c_int) :: logctl_declare_labels
        end function logctl_declare_labels
        function logctl_declare_binary(writer, key) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int) :: logctl_declare_binary
        end function logctl_declare_binary
        function logctl_declare_half(writer, key) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int) :: logctl_declare_half
        end function logctl_declare_half
        function logctl_declare_reference(writer, key, table) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            character(kind=c_char), intent(in) :: table(*)
            integer(c_int) :: logctl_declare_reference
        end function logctl_declare_reference
        function logctl_declare_fixed(writer, key, scale) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), value :: scale
            integer(c_int) :: logctl_declare_fixed
        end function logctl_declare_fixed
        function logctl_set_meta(writer, name, value) bind(c)
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: name(*)
            character(kind=c_char), intent(in) :: value(*)
            integer(c_int) :: logctl_set_meta
        end function logctl_set_meta
        function logctl_set(writer, key, rid, value) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), value :: rid
            type(c_ptr), value :: value
            integer(c_int) :: logctl_set
        end function logctl_set
        function logctl_set_f32(writer, key, rid, value) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), value :: rid
            real(c_float), value :: value
            integer(c_int) :: logctl_set_f32
        end function logctl_set_f32
        function logctl_set_f64(writer, key, rid, value) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), value :: rid
            real(c_double), value :: value
            integer(c_int) :: logctl_set_f64
        end function logctl_set_f64
        function logctl_set_int(writer, key, rid, value) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), value :: rid
            integer(c_int64_t), value :: value
            integer(c_int) :: logctl_set_int
        end function logctl_set_int
        function logctl_set_uint(writer, key, rid, value) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), value :: rid
            integer(c_int64_t), value :: value
            integer(c_int) :: logctl_set_uint
        end function logctl_set_uint
        function logctl_set_str(writer, key, rid, data, size) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), value :: rid
            character(kind=c_char), intent(in) :: data(*)
            integer(c_size_t), value :: size
            integer(c_int) :: logctl_set_str
        end function logctl_set_str
        function logctl_set_column(writer, key, rids, values, mask, count) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), intent(in), optional :: rids(*)
            type(c_ptr), value :: values
            integer(c_int8_t), intent(in), optional :: mask(*)
            integer(c_size_t), value :: count
            integer(c_int) :: logctl_set_column
        end function logctl_set_column
        function logctl_set_strided(writer, key, rids, values, stride, mask, count) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), intent(in), optional :: rids(*)
            type(c_ptr), value :: values
            integer(c_ptrdiff_t), value :: stride
            integer(c_int8_t), intent(in), optional :: mask(*)
            integer(c_size_t), value :: count
            integer(c_int) :: logctl_set_strided
        end function logctl_set_strided
        function logctl_set_block(writer, key, start, count, values, strides) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), intent(in), optional :: start(*)
            integer(c_int64_t), intent(in), optional :: count(*)
            type(c_ptr), value :: values
            integer(c_ptrdiff_t), intent(in), optional :: strides(*)
            integer(c_int) :: logctl_set_block
        end function logctl_set_block
        function logctl_unset(writer, key, rid) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: key
            integer(c_int64_t), value :: rid
            integer(c_int) :: logctl_unset
        end function logctl_unset
        function logctl_delete(writer, table, rid) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: table
            integer(c_int64_t), value :: rid
            integer(c_int) :: logctl_delete
        end function logctl_delete
        function logctl_clear(writer, table) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: table
            integer(c_int) :: logctl_clear
        end function logctl_clear
        function logctl_replace_rows(writer, table, rids, count) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: table
            integer(c_int64_t), intent(in), optional :: rids(*)
            integer(c_size_t), value :: count
            integer(c_int) :: logctl_replace_rows
        end function logctl_replace_rows
        function logctl_string_rid(writer, data, size, rid) bind(c)
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: data(*)
            integer(c_size_t), value :: size
            integer(c_int64_t), intent(inout), optional :: rid
            integer(c_int) :: logctl_string_rid
        end function logctl_string_rid
        function logctl_emit(writer, table, count, first) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: table
            integer(c_size_t), value :: count
            integer(c_int64_t), intent(inout), optional :: first
            integer(c_int) :: logctl_emit
        end function logctl_emit
        subroutine logctl_refuse(writer, why) bind(c)
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: why(*)
        end subroutine logctl_refuse
        function logctl_end_phase(writer, system) bind(c)
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: system(*)
            integer(c_int) :: logctl_end_phase
        end function logctl_end_phase
        function logctl_end_tick(writer, tick) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int64_t), value :: tick
            integer(c_int) :: logctl_end_tick
        end function logctl_end_tick
        subroutine logctl_discard_tick(writer) bind(c)
            import
            type(c_ptr), value :: writer
        end subroutine logctl_discard_tick
        function logctl_rewind(writer, tick) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int64_t), value :: tick
            integer(c_int) :: logctl_rewind
        end function logctl_rewind
        function logctl_rewind_before(writer, tick) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int64_t), value :: tick
            integer(c_int) :: logctl_rewind_before
        end function logctl_rewind_before
        function logctl_mark_cut(writer, cut) bind(c)
            import
            type(c_ptr), value :: writer
            type(logctl_cut), intent(in), optional :: cut
            integer(c_int) :: logctl_mark_cut
        end function logctl_mark_cut
        function logctl_unmark_cuts(writer, from) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int64_t), value :: from
            integer(c_int) :: logctl_unmark_cuts
        end function logctl_unmark_cuts
        function logctl_confirm(writer, tick) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int64_t), value :: tick
            integer(c_int) :: logctl_confirm
        end function logctl_confirm
        function logctl_writer_hash(writer, tick, wait, hash) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int64_t), value :: tick
            logical(c_bool), value :: wait
            integer(c_int64_t), intent(inout), optional :: hash
            integer(c_int) :: logctl_writer_hash
        end function logctl_writer_hash
        function logctl_flush(writer) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int) :: logctl_flush
        end function logctl_flush
        function logctl_try_flush(writer) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int) :: logctl_try_flush
        end function logctl_try_flush
        function logctl_crash_flush(writer, timeout_ms) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: timeout_ms
            integer(c_int) :: logctl_crash_flush
        end function logctl_crash_flush
        function logctl_lane(writer, index, lane) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int32_t), value :: index
            type(c_ptr), intent(inout), optional :: lane
            integer(c_int) :: logctl_lane
        end function logctl_lane
        function logctl_join(writer) bind(c)
            import
            type(c_ptr), value :: writer
            integer(c_int) :: logctl_join
        end function logctl_join
        function logctl_declare_struct(writer, description, layout) bind(c)
            import
            type(c_ptr), value :: writer
            type(logctl_struct), intent(in), optional :: description
            type(c_ptr), intent(inout), optional :: layout
            integer(c_int) :: logctl_declare_struct
        end function logctl_declare_struct
        function logctl_set_structs(writer, layout, rids, structs, stride, count) bind(c)
            import
            type(c_ptr), value :: writer
            type(c_ptr), value :: layout
            integer(c_int64_t), intent(in), optional :: rids(*)
            type(c_ptr), value :: structs
            integer(c_size_t), value :: stride
            integer(c_size_t), value :: count
            integer(c_int) :: logctl_set_structs
        end function logctl_set_structs
        function logctl_replace_structs(writer, layout, rids, structs, stride, count) bind(c)
            import
            type(c_ptr), value :: writer
            type(c_ptr), value :: layout
            integer(c_int64_t), intent(in), optional :: rids(*)
            type(c_ptr), value :: structs
            integer(c_size_t), value :: stride
            integer(c_size_t), value :: count
            integer(c_int) :: logctl_replace_structs
        end function logctl_replace_structs
    end interface
end module logctl_c
