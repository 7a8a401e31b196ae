! Records a simulation with logctl. docs/languages.md shows how.
!
! A key is declared by its first use, with the type of its values. Arrays may be any sections, of
! integers, reals or logicals. A call that fails stops the program, unless it is given `stat`.
module logctl
    use, intrinsic :: iso_fortran_env, only: compiler_version, int8, int16, int32, int64, real32, real64
    use logctl_c
    implicit none
    private
    public :: logctl_writer, logctl_writer_options, logctl_message
    public :: LOGCTL_OK, LOGCTL_DISCARDED, LOGCTL_SKIPPED, LOGCTL_EVENTS
    public :: LOGCTL_BOOL, LOGCTL_I8, LOGCTL_I16, LOGCTL_I32, LOGCTL_I64, LOGCTL_F32, LOGCTL_F64

    type :: logctl_writer
        private
        integer(int64) :: serial = 0
    contains
        procedure :: open => open_writer, close => close_writer, flush => flush_writer, handle
        procedure :: declare_table, declare_key, set_meta, replace_rows, emit
        procedure :: end_phase, end_tick, rewind => rewind_writer, confirm, hash
        procedure, private :: set_i8, set_i16, set_i32, set_i64, set_f32, set_f64, set_bool
        generic :: set => set_i8, set_i16, set_i32, set_i64, set_f32, set_f64, set_bool
    end type logctl_writer

    ! Where an array's values lie in memory.
    type :: place
        integer :: rank = 0, counts(3) = 1
        integer(c_intptr_t) :: first = 0, strides(3) = 0
    end type place

    ! Each writer that was opened, by its serial; null once it is closed. So a copy of a
    ! logctl_writer never dangles, and the program's exit can store the finished ticks.
    type(c_ptr), allocatable :: writers(:)

    character(:), allocatable :: latest_failure
    !$omp threadprivate(latest_failure)

    interface
        integer(c_int) function atexit(handler) bind(c)
            import
            type(c_funptr), value :: handler
        end function atexit
        integer(c_size_t) function strlen(text) bind(c)
            import
            type(c_ptr), value :: text
        end function strlen
    end interface

contains

    ! Why the latest call with a negative `stat` failed.
    function logctl_message() result(text)
        character(:), allocatable :: text
        text = ''
        if (allocated(latest_failure)) text = latest_failure
    end function logctl_message

    subroutine report(status, stat, why)
        integer(c_int), intent(in) :: status
        integer, intent(out), optional :: stat
        character(*), intent(in), optional :: why
        character(kind=c_char), pointer :: letters(:)
        if (present(stat)) stat = status
        if (status >= 0) return
        if (present(why)) then
            latest_failure = why
        else
            call c_f_pointer(logctl_error(), letters, [strlen(logctl_error())])
            latest_failure = transfer(letters, repeat(' ', size(letters)))
        end if
        if (.not. present(stat)) error stop 'logctl: '//latest_failure
    end subroutine report

    subroutine refuse(log, why, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: why
        integer, intent(out), optional :: stat
        call logctl_refuse(log%handle(), c_text(why))
        call report(LOGCTL_E_INVALID, stat, why)
    end subroutine refuse

    pure function c_text(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1, c_char) :: c_text
        c_text = trim(text)//c_null_char
    end function c_text

    integer(int64) function whole(number)
        class(*), intent(in) :: number
        select type (number)
        type is (integer(int32))
            whole = number
        type is (integer(int64))
            whole = number
        class default
            error stop 'logctl: a tick must be an integer of 32 or 64 bits'
        end select
    end function whole

    integer(c_intptr_t) function address(value)
        type(*), intent(in), target :: value
        address = transfer(c_loc(value), address)
    end function address

    subroutine store_finished_ticks() bind(c, name='')
        integer :: i, ignored
        do i = 1, size(writers)
            ignored = logctl_crash_flush(writers(i), 10000_c_int)
        end do
    end subroutine store_finished_ticks

    ! The square of 1 + 2^-30 ends in 2^-60, which a product that is rounded by itself loses.
    function own_facts() result(facts)
        character(:), allocatable :: facts
        real(real64), volatile :: root, square, rest
        integer :: i
        facts = compiler_version()
        do i = 1, len(facts)
            if (facts(i:i) == ';' .or. facts(i:i) < ' ' .or. facts(i:i) > '~') facts(i:i) = ' '
        end do
        root = 1 + 2.0_real64**(-30)
        square = 1 + 2.0_real64**(-29)
        rest = root*root - square
        facts = 'compiler=Fortran, '//trim(facts)//';fma_contraction='//trim(merge('yes', 'no ', rest > 0))//';'
    end function own_facts

    subroutine open_writer(log, path, options, stat)
        class(logctl_writer), intent(inout) :: log
        character(*), intent(in) :: path
        type(logctl_writer_options), intent(in), optional :: options
        integer, intent(out), optional :: stat
        type(logctl_writer_options) :: chosen
        type(c_ptr) :: writer
        integer(c_int) :: status
        if (log%serial > 0) then
            if (c_associated(writers(log%serial))) error stop 'logctl: this writer is open already'
        end if
        if (present(options)) chosen = options
        chosen%size = c_sizeof(chosen)
        status = logctl_writer_open_built(c_text(own_facts()), c_text(path), chosen, writer)
        call report(status, stat)
        if (status < 0) return
        if (.not. allocated(writers)) then
            allocate (writers(0))
            if (atexit(c_funloc(store_finished_ticks)) /= 0) error stop 'logctl: out of memory'
        end if
        writers = [writers, writer]
        log%serial = size(writers)
    end subroutine open_writer

    ! For the calls of the module logctl_c.
    type(c_ptr) function handle(log)
        class(logctl_writer), intent(in) :: log
        handle = c_null_ptr
        if (log%serial > 0) handle = writers(log%serial)
        if (.not. c_associated(handle)) error stop 'logctl: this writer is not open'
    end function handle

    subroutine close_writer(log, stat)
        class(logctl_writer), intent(in) :: log
        integer, intent(out), optional :: stat
        type(c_ptr) :: writer
        writer = log%handle()
        writers(log%serial) = c_null_ptr
        call report(logctl_writer_close(writer), stat)
    end subroutine close_writer

    subroutine declare_table(log, name, flags, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: flags
        integer, intent(out), optional :: stat
        call report(logctl_declare_table(log%handle(), c_text(name), flags), stat)
    end subroutine declare_table

    ! Needed only to round a key, or to leave it out of the hash.
    subroutine declare_key(log, name, type, precision, cosmetic, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: type
        real(real64), intent(in), optional :: precision
        logical, intent(in), optional :: cosmetic
        integer, intent(out), optional :: stat
        integer(c_int) :: status, key
        status = logctl_declare_key(log%handle(), c_text(name), type, key)
        if (status >= 0 .and. present(precision)) status = logctl_declare_precision(log%handle(), key, precision)
        if (status >= 0 .and. present(cosmetic)) then
            if (cosmetic) status = logctl_declare_cosmetic(log%handle(), key)
        end if
        call report(status, stat)
    end subroutine declare_key

    subroutine set_meta(log, name, value, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name, value
        integer, intent(out), optional :: stat
        call report(logctl_set_meta(log%handle(), c_text(name), c_text(value)), stat)
    end subroutine set_meta

    ! Removes all rows of a table, before those with these rids are set.
    subroutine replace_rows(log, name, rids, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        integer(int64), intent(in) :: rids(:)
        integer, intent(out), optional :: stat
        integer(c_int) :: status, table
        status = logctl_declare_table(log%handle(), c_text(name), 0_c_int, table)
        if (status >= 0) status = logctl_replace_rows(log%handle(), table, rids, size(rids, kind=c_size_t))
        call report(status, stat)
    end subroutine replace_rows

    ! Adds records to an event table. A `set` without rids then fills them.
    subroutine emit(log, name, count, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        integer, intent(in) :: count
        integer, intent(out), optional :: stat
        integer(c_int) :: status, table
        integer(int64) :: first
        status = logctl_declare_table(log%handle(), c_text(name), LOGCTL_EVENTS, table)
        if (status >= 0) status = logctl_emit(log%handle(), table, int(count, c_size_t), first)
        call report(status, stat)
    end subroutine emit

    ! One for each type, since gfortran misreads a section such as bodies%speed as a class(*).
    ! A logical is read by its lowest byte.
    subroutine set_i8(log, name, values, rids, component, grid, start, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        integer(int8), intent(in), target :: values(..)
        integer(int64), intent(in), optional :: rids(:)
        integer, intent(in), optional :: component(2), grid(:), start(:)
        integer, intent(out), optional :: stat
        call set_any(log, name, LOGCTL_I8, place_of(values), rids, component, grid, start, stat)
    end subroutine set_i8

    subroutine set_i16(log, name, values, rids, component, grid, start, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        integer(int16), intent(in), target :: values(..)
        integer(int64), intent(in), optional :: rids(:)
        integer, intent(in), optional :: component(2), grid(:), start(:)
        integer, intent(out), optional :: stat
        call set_any(log, name, LOGCTL_I16, place_of(values), rids, component, grid, start, stat)
    end subroutine set_i16

    subroutine set_i32(log, name, values, rids, component, grid, start, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        integer(int32), intent(in), target :: values(..)
        integer(int64), intent(in), optional :: rids(:)
        integer, intent(in), optional :: component(2), grid(:), start(:)
        integer, intent(out), optional :: stat
        call set_any(log, name, LOGCTL_I32, place_of(values), rids, component, grid, start, stat)
    end subroutine set_i32

    subroutine set_i64(log, name, values, rids, component, grid, start, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        integer(int64), intent(in), target :: values(..)
        integer(int64), intent(in), optional :: rids(:)
        integer, intent(in), optional :: component(2), grid(:), start(:)
        integer, intent(out), optional :: stat
        call set_any(log, name, LOGCTL_I64, place_of(values), rids, component, grid, start, stat)
    end subroutine set_i64

    subroutine set_f32(log, name, values, rids, component, grid, start, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        real(real32), intent(in), target :: values(..)
        integer(int64), intent(in), optional :: rids(:)
        integer, intent(in), optional :: component(2), grid(:), start(:)
        integer, intent(out), optional :: stat
        call set_any(log, name, LOGCTL_F32, place_of(values), rids, component, grid, start, stat)
    end subroutine set_f32

    subroutine set_f64(log, name, values, rids, component, grid, start, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        real(real64), intent(in), target :: values(..)
        integer(int64), intent(in), optional :: rids(:)
        integer, intent(in), optional :: component(2), grid(:), start(:)
        integer, intent(out), optional :: stat
        call set_any(log, name, LOGCTL_F64, place_of(values), rids, component, grid, start, stat)
    end subroutine set_f64

    subroutine set_bool(log, name, values, rids, component, grid, start, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        logical, intent(in), target :: values(..)
        integer(int64), intent(in), optional :: rids(:)
        integer, intent(in), optional :: component(2), grid(:), start(:)
        integer, intent(out), optional :: stat
        call set_any(log, name, LOGCTL_BOOL, place_of(values), rids, component, grid, start, stat)
    end subroutine set_bool

    type(place) function place_of(values) result(at)
        class(*), intent(in), target :: values(..)
        integer :: next(3)
        at%rank = rank(values)
        if (at%rank > 3) return
        at%counts(:at%rank) = shape(values)
        if (any(at%counts == 0)) return
        next = min(2, at%counts)
        ! Each goes through a procedure, since gfortran's `select rank` gets lower bounds wrong.
        select rank (values)
        rank (0)
            at%first = address(values)
        rank (1)
            call find_1(values)
        rank (2)
            call find_2(values)
        rank (3)
            call find_3(values)
        end select
        where (at%counts == 1) at%strides = storage_size(values)/8
    contains
        subroutine find_1(v)
            class(*), intent(in), target :: v(:)
            at%first = address(v(1))
            at%strides(1) = address(v(next(1))) - at%first
        end subroutine find_1

        subroutine find_2(v)
            class(*), intent(in), target :: v(:, :)
            at%first = address(v(1, 1))
            at%strides(:2) = [address(v(next(1), 1)), address(v(1, next(2)))] - at%first
        end subroutine find_2

        subroutine find_3(v)
            class(*), intent(in), target :: v(:, :, :)
            at%first = address(v(1, 1, 1))
            at%strides = [address(v(next(1), 1, 1)), address(v(1, next(2), 1)), address(v(1, 1, next(3)))] - at%first
        end subroutine find_3
    end function place_of

    subroutine set_any(log, name, type, at, rids, component, grid, start, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: type
        type(place), intent(in) :: at
        integer(int64), intent(in), optional :: rids(:)
        integer, intent(in), optional :: component(2), grid(:), start(:)
        integer, intent(out), optional :: stat
        character(:), allocatable :: why
        if (present(grid)) then
            if (present(start)) then
                if (any(start < 1) .and. all(at%counts > 0)) why = 'needs a start that counts from 1'
                if (size(start) /= size(grid)) why = 'needs a start for each dimension'
            end if
            if (size(grid) /= at%rank .or. at%rank > 3) why = 'needs the dimensions of its grid, and at most 3'
            if (present(rids) .or. present(component)) why = 'is on a grid, so it takes no rids or component'
        else
            if (present(rids)) then
                if (size(rids) /= at%counts(merge(2, 1, at%rank == 2))) why = 'needs as many values as rids'
            end if
            if (present(component)) then
                if (component(1) < 1 .or. component(1) > component(2) .or. at%rank == 2) why = 'has no such component'
            end if
            if (present(start) .or. at%rank > 2) why = 'needs the shape of its grid'
        end if
        if (allocated(why)) then
            call refuse(log, trim(name)//' '//why, stat)
        else if (present(grid)) then
            call report(set_box(log%handle(), name, type, at, grid, start), stat)
        else
            call report(set_columns(log%handle(), name, type, at, rids, component), stat)
        end if
    end subroutine set_any

    ! With two dimensions, values(k, i) is component k of row i.
    integer(c_int) function set_columns(writer, name, type, at, rids, component) result(status)
        type(c_ptr), intent(in) :: writer
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: type
        type(place), intent(in) :: at
        integer(int64), intent(in), optional :: rids(:)
        integer, intent(in), optional :: component(2)
        integer(int64), allocatable :: rows(:)
        integer(c_int) :: key, k, axis
        if (present(rids)) rows = rids
        axis = merge(2, 1, at%rank == 2)
        if (present(component)) then
            status = logctl_declare_vector(writer, c_text(name), type, [int(component(2), int64)], 1_c_int, key)
            if (status >= 0) key = key + component(1) - 1
        else if (axis == 2) then
            status = logctl_declare_vector(writer, c_text(name), type, [int(at%counts(1), int64)], 1_c_int, key)
        else
            status = logctl_declare_key(writer, c_text(name), type, key)
        end if
        do k = 0, merge(at%counts(1), 1, axis == 2) - 1
            if (status < 0 .or. at%counts(axis) == 0) return
            status = logctl_set_strided(writer, key + k, rows, transfer(at%first + k*at%strides(1), c_null_ptr), &
                at%strides(axis), count=int(at%counts(axis), c_size_t))
        end do
    end function set_columns

    ! The log lists the slowest axis first, and counts from 0.
    integer(c_int) function set_box(writer, name, type, at, grid, start) result(status)
        type(c_ptr), intent(in) :: writer
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: type
        integer, intent(in) :: grid(:)
        type(place), intent(in) :: at
        integer, intent(in), optional :: start(:)
        integer(int64) :: corner(size(grid))
        integer(c_int) :: table, key
        corner = 0
        if (present(start)) corner = start(at%rank:1:-1) - 1
        status = logctl_declare_key(writer, c_text(name), type, key)
        if (status >= 0) status = logctl_declare_table(writer, c_text(name(:index(name, '.') - 1)), 0_c_int, table)
        if (status >= 0) status = logctl_declare_grid(writer, table, int(grid(at%rank:1:-1), int64), size(grid, kind=c_int))
        if (status >= 0 .and. all(at%counts > 0)) status = logctl_set_block(writer, key, corner, &
            int(at%counts(at%rank:1:-1), int64), transfer(at%first, c_null_ptr), at%strides(at%rank:1:-1))
    end function set_box

    subroutine end_phase(log, system, stat)
        class(logctl_writer), intent(in) :: log
        character(*), intent(in) :: system
        integer, intent(out), optional :: stat
        call report(logctl_end_phase(log%handle(), c_text(system)), stat)
    end subroutine end_phase

    subroutine end_tick(log, tick, stat)
        class(logctl_writer), intent(in) :: log
        class(*), intent(in) :: tick
        integer, intent(out), optional :: stat
        if (whole(tick) < 0) then
            call refuse(log, 'a tick cannot be negative', stat)
        else
            call report(logctl_end_tick(log%handle(), whole(tick)), stat)
        end if
    end subroutine end_tick

    subroutine rewind_writer(log, tick, stat)
        class(logctl_writer), intent(in) :: log
        class(*), intent(in) :: tick
        integer, intent(out), optional :: stat
        if (whole(tick) < 0) then
            call report(logctl_rewind_before(log%handle(), 0_int64), stat)
        else
            call report(logctl_rewind(log%handle(), whole(tick)), stat)
        end if
    end subroutine rewind_writer

    subroutine confirm(log, tick, stat)
        class(logctl_writer), intent(in) :: log
        class(*), intent(in) :: tick
        integer, intent(out), optional :: stat
        if (present(stat)) stat = LOGCTL_OK
        if (whole(tick) >= 0) call report(logctl_confirm(log%handle(), whole(tick)), stat)
    end subroutine confirm

    ! Waits for the world hash of a recent confirmed tick. Print it with the format z16.16.
    integer(int64) function hash(log, tick, stat)
        class(logctl_writer), intent(in) :: log
        class(*), intent(in) :: tick
        integer, intent(out), optional :: stat
        integer(int64) :: bits
        bits = 0
        call report(logctl_writer_hash(log%handle(), whole(tick), .true._c_bool, bits), stat)
        hash = bits
    end function hash

    subroutine flush_writer(log, stat)
        class(logctl_writer), intent(in) :: log
        integer, intent(out), optional :: stat
        call report(logctl_flush(log%handle()), stat)
    end subroutine flush_writer
end module logctl
