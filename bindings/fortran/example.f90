! Bodies fall on a plate, and warm it. usage: example LOG [bug]
program example
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use logctl
    implicit none
    type :: body
        integer :: id
        real :: pos(2)
        real(real64) :: speed
    end type body
    type(body) :: bodies(5)
    real(real64) :: heat(0:5, 0:4) = 0 ! 4 by 3, with a halo
    character(4096) :: path, mode
    integer(int64) :: clock
    integer :: tick, i, k
    type(logctl_writer) :: log

    call get_command_argument(1, path)
    call get_command_argument(2, mode)
    bodies = [(body(10*i, [real(i), 100.0], 0), i=1, 5)]
    call log%open(path, logctl_writer_options(overwrite=.true.))
    do tick = 0, 19
        bodies%speed = bodies%speed + 0.25*[(i, i=1, 5)]
        bodies%pos(2) = bodies%pos(2) - real(bodies%speed)
        call log%set('body.speed', bodies%speed, rids=int(bodies%id, int64))
        do k = 1, 2
            call log%set('body.pos', bodies%pos(k), rids=int(bodies%id, int64), component=[k, 2])
        end do
        call log%end_phase('fall')

        associate (cell => heat(1 + mod(tick, 4), 1 + mod(tick, 3)))
            cell = cell + bodies(1)%speed
            call system_clock(clock)
            if (mode == 'bug' .and. tick == 12) cell = cell + real(mod(clock, 1000000007_int64), real64)
        end associate
        call log%set('plate.heat', heat(1:4, 1:3), grid=[4, 3])
        call log%end_tick(tick)
    end do
    call log%close()
end program example
