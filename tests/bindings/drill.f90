! What the example does not show. test_languages.py says what each mode must leave.
program drill
    use, intrinsic :: iso_fortran_env, only: int8, int16, int64, real64
    use logctl
    implicit none
    type(logctl_writer) :: log
    character(4096) :: path, mode
    integer :: tick, stat, i, cube(0:3, 0:4, 0:2)
    integer, allocatable :: none(:), shifted(:, :)
    type :: cell
        real :: other
        integer :: v
    end type cell
    type(cell), target :: cells(-1:0, 3)
    integer, pointer :: pointed(:)

    call get_command_argument(1, path)
    call get_command_argument(2, mode)
    allocate (none(0))
    call log%open(path, logctl_writer_options(flush_ms=600000, rollback_ticks=4, overwrite=.true.))
    select case (mode)
    case ('early')
        error stop 'planted'
    case ('types')
        call log%declare_key('t.glow', LOGCTL_F32, cosmetic=.true.)
        call log%replace_rows('t', [7_int64])
        call log%set('t.flag', [.true.], [7_int64])
        call log%set('t.small', [-2_int8], [7_int64])
        call log%set('t.medium', [-300_int16], [7_int64])
        call log%set('t.large', [-5000000000_int64], [7_int64])
        call log%set('t.glow', [0.5], [7_int64])
        call log%set('t.pos', reshape([1.0_real64, 2.0_real64, 3.0_real64], [3, 1]), [7_int64])
        call log%emit('hit', 2)
        call log%set('hit.force', [3, 4])
        call log%end_tick(0)
    case ('block')
        cube = reshape([(i, i=0, 59)], shape(cube))
        call log%set('g.v', cube(1:2, 3:1:-1, 1:1), grid=[4, 3, 2], start=[3, 1, 2])
        call log%set('line.v', cube(1, 1:2, 0), grid=[2])
        call log%set('rows.v', cube(1:2, 1:3, 0))
        allocate (shifted(-3:-2, 5:7))
        shifted = cube(1:2, 1:3, 0)
        cells = reshape([(cell(0, i), i=1, 6)], [2, 3])
        pointed => cells(0, :)%v
        call log%set('rows.shifted', shifted)
        call log%set('rows.sum', shifted + 1)
        call log%set('rows.member', cells%v)
        call log%set('rows.pointed', pointed)
        call log%set('rows.picked', cube([3, 0, 2], 0, 0))
        call log%set('rows.is_four', pointed == 4)
        call log%end_tick(0)
    case ('misuse')
        call log%set('g.v', [1], grid=[2], start=[0], stat=stat)
        if (index(logctl_message(), 'counts from 1') == 0) error stop 'it was not refused'
        call log%set('t.x', none, int(none, int64))
        call log%set('t.x', [1, 2], [1_int64], stat=stat)
        if (stat < 0) print '(a)', logctl_message()
        call log%set('t.x', [1.0], stat=stat)
        if (stat < 0) print '(a)', logctl_message()
    case default
        call log%end_tick(0)
        call log%rewind(-1)
        do tick = 0, 9
            call log%set('t.x', tick)
            call log%end_tick(tick)
        end do
        call log%set('t.x', [-1])
        if (mode == 'crash') error stop 'planted'
        if (mode == 'exit') stop 3
        call log%rewind(7)
        call log%set('t.x', [80])
        call log%end_tick(8)
        call log%confirm(8)
        print '(z16.16)', log%hash(8)
    end select
    call log%close()
end program drill
