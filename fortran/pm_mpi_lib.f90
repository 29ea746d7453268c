! pm_mpi for Fortran. pm_mpi_lib.h describes the calls. Here pm_mpi_record is a function that returns the status, and
! the others are subroutines that put it in an optional last argument, ierr.
!
! For another compiler than pm_mpi was built with, compile this file with your program and link -lpmmpi.
! The module uses no intrinsic that needs a run-time library, since libpmmpi links none.
module pm_mpi_lib
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_float, c_int, c_int32_t, c_int64_t, c_null_ptr, c_ptr
  implicit none
  private

  public :: pm_mpi_open, pm_mpi_open_comm, pm_mpi_monitor, pm_mpi_record, pm_mpi_close
  public :: pm_mpi_initialise, pm_mpi_finalise, pm_mpi_name_substep, pm_mpi_add_work, pm_mpi_energy
  public :: pm_mpi_region_begin, pm_mpi_region_begin_variant, pm_mpi_region_end
  public :: pm_mpi_profile_load, pm_mpi_profile_choose, pm_mpi_profile_free

  integer(c_int), parameter, public :: &
    PM_MPI_OK = 0, PM_MPI_NOT_INITIALISED = 1, PM_MPI_BLADE_RESTART = 2, PM_MPI_COUNTER_ERROR = 3, &
    PM_MPI_ALREADY_OPEN = 4, PM_MPI_BAD_ARGUMENT = 5, PM_MPI_FILE_ERROR = 6, PM_MPI_UNEQUAL_MARKS = 7, &
    PM_MPI_NO_RESOURCES = 8, PM_MPI_NO_CHOICE = 9, PM_MPI_CONCURRENT_CALL = 10, PM_MPI_UNSURE_CHOICE = 11
  integer(c_int), parameter, public :: &
    PM_MPI_FLAG_NO_METER = 1, PM_MPI_FLAG_READ_ERROR = 2, PM_MPI_FLAG_BAD_VALUE = 4, PM_MPI_FLAG_RESTART = 8, &
    PM_MPI_FLAG_JUMP = 16, PM_MPI_FLAG_STUCK = 32, PM_MPI_FLAG_HUNG = 64, PM_MPI_FLAG_INTEGRATED = 128, &
    PM_MPI_FLAG_GAP = 256, PM_MPI_FLAG_CAP_CHANGED = 512, PM_MPI_FLAG_OVERRUN = 1024, &
    PM_MPI_FLAG_MISSING_MARK = 2048, PM_MPI_FLAG_MISMATCHED_MARK = 4096, PM_MPI_FLAG_SUSPENDED = 8192, &
    PM_MPI_FLAG_IMPLAUSIBLE = 16384
  integer(c_int), parameter, public :: PM_MPI_LEAST_ENERGY = 0, PM_MPI_LEAST_TIME = 1, PM_MPI_LEAST_ENERGY_TIME = 2
  integer(c_int), parameter, public :: PM_MPI_JOB = 0, PM_MPI_NODE = 1

  type, public, bind(c) :: pm_mpi_profile
    type(c_ptr), private :: handle = c_null_ptr
  end type pm_mpi_profile

  ! The length that tells C that a path is an array of characters, which ends at a NUL.
  integer(c_int), parameter :: ends_at_nul = -1

  ! A variable, because flang would export a constant under a name that is not ours.
  character(kind=c_char) :: blank(1) = ' '

  ! By the language's rules this is the same type as mpi_f08's, so the module needs no MPI module to compile.
  type, bind(c) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type MPI_Comm

  interface pm_mpi_open
    module procedure open_string, open_array, open_string_i8, open_array_i8
  end interface pm_mpi_open

  interface pm_mpi_initialise
    module procedure open_string, open_array, open_string_i8, open_array_i8
  end interface pm_mpi_initialise

  interface pm_mpi_open_comm
    module procedure open_handle_string, open_handle_array, open_f08_string, open_f08_array
    module procedure open_handle_i8, open_handle_64_i8, open_f08_i8
  end interface pm_mpi_open_comm

  interface pm_mpi_monitor
    module procedure monitor_32, monitor_64, monitor_64_64, monitor_i8
  end interface pm_mpi_monitor

  interface pm_mpi_record
    module procedure record_32, record_64, record_i8
  end interface pm_mpi_record

  interface pm_mpi_name_substep
    module procedure name_substep_32, name_substep_64, name_substep_i8
  end interface pm_mpi_name_substep

  interface pm_mpi_add_work
    module procedure add_work_double, add_work_single, add_work_32, add_work_64
    module procedure add_work_double_i8, add_work_single_i8, add_work_64_i8
  end interface pm_mpi_add_work

  interface pm_mpi_finalise
    module procedure pm_mpi_close, close_i8
  end interface pm_mpi_finalise

  interface pm_mpi_close
    module procedure pm_mpi_close, close_i8
  end interface pm_mpi_close

  interface pm_mpi_energy
    module procedure pm_mpi_energy, energy_i8, energy_64_i8
  end interface pm_mpi_energy

  interface pm_mpi_region_begin
    module procedure pm_mpi_region_begin, region_begin_i8
  end interface pm_mpi_region_begin

  interface pm_mpi_region_begin_variant
    module procedure pm_mpi_region_begin_variant, region_begin_variant_i8
  end interface pm_mpi_region_begin_variant

  interface pm_mpi_region_end
    module procedure pm_mpi_region_end, region_end_i8
  end interface pm_mpi_region_end

  interface pm_mpi_profile_load
    module procedure pm_mpi_profile_load, profile_load_i8
  end interface pm_mpi_profile_load

  interface pm_mpi_profile_choose
    module procedure pm_mpi_profile_choose, profile_choose_i8, profile_choose_64_i8
  end interface pm_mpi_profile_choose

  interface pm_mpi_profile_free
    module procedure pm_mpi_profile_free, profile_free_i8
  end interface pm_mpi_profile_free

  interface
    integer(c_int) function c_open(path, length) bind(c, name='pm_mpi_fortran_open')
      import :: c_char, c_int
      implicit none
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: length
    end function c_open

    integer(c_int) function c_open_comm(comm, path, length) bind(c, name='pm_mpi_fortran_open_comm')
      import :: c_char, c_int
      implicit none
      integer(c_int), value :: comm, length
      character(kind=c_char), intent(in) :: path(*)
    end function c_open_comm

    integer(c_int) function c_monitor(step, substep) bind(c, name='pm_mpi_monitor')
      import :: c_int, c_int64_t
      implicit none
      integer(c_int64_t), value :: step
      integer(c_int), value :: substep
    end function c_monitor

    integer(c_int) function c_record(step, substep, initial_sync, initial_rec) bind(c, name='pm_mpi_record')
      import :: c_int, c_int64_t
      implicit none
      integer(c_int64_t), value :: step
      integer(c_int), value :: substep, initial_sync, initial_rec
    end function c_record

    integer(c_int) function c_name_substep(substep, name, length) bind(c, name='pm_mpi_fortran_name_substep')
      import :: c_char, c_int
      implicit none
      integer(c_int), value :: substep, length
      character(kind=c_char), intent(in) :: name(*)
    end function c_name_substep

    integer(c_int) function c_add_work(amount, unit, length) bind(c, name='pm_mpi_fortran_add_work')
      import :: c_char, c_double, c_int
      implicit none
      real(c_double), value :: amount
      character(kind=c_char), intent(in) :: unit(*)
      integer(c_int), value :: length
    end function c_add_work

    integer(c_int) function c_energy(scope, joules, seconds) bind(c, name='pm_mpi_energy')
      import :: c_double, c_int
      implicit none
      integer(c_int), value :: scope
      real(c_double), intent(out) :: joules, seconds
    end function c_energy

    integer(c_int) function c_close() bind(c, name='pm_mpi_close')
      import :: c_int
      implicit none
    end function c_close

    integer(c_int) function c_region_begin(name, length, variant, variant_length) &
      bind(c, name='pm_mpi_fortran_region_begin')
      import :: c_char, c_int
      implicit none
      character(kind=c_char), intent(in) :: name(*), variant(*)
      integer(c_int), value :: length, variant_length
    end function c_region_begin

    integer(c_int) function c_region_end(name, length) bind(c, name='pm_mpi_fortran_region_end')
      import :: c_char, c_int
      implicit none
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: length
    end function c_region_end

    integer(c_int) function c_profile_load(path, length, profile) bind(c, name='pm_mpi_fortran_profile_load')
      import :: c_char, c_int, c_ptr
      implicit none
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: length
      type(c_ptr), intent(out) :: profile
    end function c_profile_load

    integer(c_int) function c_profile_choose(profile, task, length, goal, busy, busy_length, variant, variant_length) &
      bind(c, name='pm_mpi_fortran_profile_choose')
      import :: c_char, c_int, c_ptr
      implicit none
      type(c_ptr), value :: profile
      character(kind=c_char), intent(in) :: task(*), busy(*)
      character(kind=c_char), intent(out) :: variant(*)
      integer(c_int), value :: length, goal, busy_length, variant_length
    end function c_profile_choose

    integer(c_int) function c_profile_free(profile) bind(c, name='pm_mpi_profile_free')
      import :: c_int, c_ptr
      implicit none
      type(c_ptr), value :: profile
    end function c_profile_free
  end interface

contains

  subroutine set_ierr(status, ierr)
    integer(c_int), value :: status
    integer(c_int), intent(out), optional :: ierr
    if (present(ierr)) ierr = status
  end subroutine set_ierr

  subroutine open_string(path, ierr)
    character(len=*), intent(in), optional :: path
    integer(c_int), intent(out), optional :: ierr
    if (present(path)) then
      call set_ierr(c_open(path, len(path, c_int)), ierr)
    else
      call set_ierr(c_open(blank, 1_c_int), ierr)
    end if
  end subroutine open_string

  subroutine open_array(path, ierr)
    character(kind=c_char), intent(in) :: path(*)
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_open(path, ends_at_nul), ierr)
  end subroutine open_array

  subroutine open_handle_string(comm, path, ierr)
    integer(c_int), intent(in) :: comm
    character(len=*), intent(in) :: path
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_open_comm(comm, path, len(path, c_int)), ierr)
  end subroutine open_handle_string

  subroutine open_handle_array(comm, path, ierr)
    integer(c_int), intent(in) :: comm
    character(kind=c_char), intent(in) :: path(*)
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_open_comm(comm, path, ends_at_nul), ierr)
  end subroutine open_handle_array

  subroutine open_f08_string(comm, path, ierr)
    type(MPI_Comm), intent(in) :: comm
    character(len=*), intent(in) :: path
    integer(c_int), intent(out), optional :: ierr
    call open_handle_string(comm%MPI_VAL, path, ierr)
  end subroutine open_f08_string

  subroutine open_f08_array(comm, path, ierr)
    type(MPI_Comm), intent(in) :: comm
    character(kind=c_char), intent(in) :: path(*)
    integer(c_int), intent(out), optional :: ierr
    call open_handle_array(comm%MPI_VAL, path, ierr)
  end subroutine open_f08_array

  subroutine monitor_32(step, substep, ierr)
    integer(c_int32_t), intent(in) :: step
    integer(c_int), intent(in), optional :: substep
    integer(c_int), intent(out), optional :: ierr
    call monitor_64(int(step, c_int64_t), substep, ierr)
  end subroutine monitor_32

  subroutine monitor_64(step, substep, ierr)
    integer(c_int64_t), intent(in) :: step
    integer(c_int), intent(in), optional :: substep
    integer(c_int), intent(out), optional :: ierr
    if (present(substep)) then
      call set_ierr(c_monitor(step, substep), ierr)
    else
      call set_ierr(c_monitor(step, 1_c_int), ierr)
    end if
  end subroutine monitor_64

  subroutine monitor_64_64(step, substep, ierr)
    integer(c_int64_t), intent(in) :: step, substep
    integer(c_int), intent(out), optional :: ierr
    call monitor_64(step, int(substep, c_int), ierr)
  end subroutine monitor_64_64

  integer(c_int) function record_32(step, substep, initial_sync, initial_rec)
    integer(c_int32_t), intent(in) :: step
    integer(c_int), intent(in) :: substep, initial_sync, initial_rec
    record_32 = c_record(int(step, c_int64_t), substep, initial_sync, initial_rec)
  end function record_32

  integer(c_int) function record_64(step, substep, initial_sync, initial_rec)
    integer(c_int64_t), intent(in) :: step
    integer(c_int), intent(in) :: substep, initial_sync, initial_rec
    record_64 = c_record(step, substep, initial_sync, initial_rec)
  end function record_64

  subroutine name_substep_32(substep, name, ierr)
    integer(c_int), intent(in) :: substep
    character(len=*), intent(in) :: name
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_name_substep(substep, name, len(name, c_int)), ierr)
  end subroutine name_substep_32

  subroutine name_substep_64(substep, name, ierr)
    integer(c_int64_t), intent(in) :: substep
    character(len=*), intent(in) :: name
    integer(c_int), intent(out), optional :: ierr
    call name_substep_32(int(substep, c_int), name, ierr)
  end subroutine name_substep_64

  subroutine add_work_double(amount, unit, ierr)
    real(c_double), intent(in) :: amount
    character(len=*), intent(in) :: unit
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_add_work(amount, unit, len(unit, c_int)), ierr)
  end subroutine add_work_double

  subroutine add_work_single(amount, unit, ierr)
    real(c_float), intent(in) :: amount
    character(len=*), intent(in) :: unit
    integer(c_int), intent(out), optional :: ierr
    call add_work_double(real(amount, c_double), unit, ierr)
  end subroutine add_work_single

  subroutine add_work_32(amount, unit, ierr)
    integer(c_int32_t), intent(in) :: amount
    character(len=*), intent(in) :: unit
    integer(c_int), intent(out), optional :: ierr
    call add_work_double(real(amount, c_double), unit, ierr)
  end subroutine add_work_32

  subroutine add_work_64(amount, unit, ierr)
    integer(c_int64_t), intent(in) :: amount
    character(len=*), intent(in) :: unit
    integer(c_int), intent(out), optional :: ierr
    call add_work_double(real(amount, c_double), unit, ierr)
  end subroutine add_work_64

  subroutine pm_mpi_energy(scope, joules, seconds, ierr)
    integer(c_int), intent(in) :: scope
    real(c_double), intent(out) :: joules
    real(c_double), intent(out), optional :: seconds
    integer(c_int), intent(out), optional :: ierr
    real(c_double) :: known_s
    call set_ierr(c_energy(scope, joules, known_s), ierr)
    if (present(seconds)) seconds = known_s
  end subroutine pm_mpi_energy

  subroutine pm_mpi_close(ierr)
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_close(), ierr)
  end subroutine pm_mpi_close

  subroutine pm_mpi_region_begin(name, ierr)
    character(len=*), intent(in) :: name
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_region_begin(name, len(name, c_int), blank, 0_c_int), ierr)
  end subroutine pm_mpi_region_begin

  subroutine pm_mpi_region_begin_variant(name, variant, ierr)
    character(len=*), intent(in) :: name, variant
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_region_begin(name, len(name, c_int), variant, len(variant, c_int)), ierr)
  end subroutine pm_mpi_region_begin_variant

  subroutine pm_mpi_region_end(name, ierr)
    character(len=*), intent(in) :: name
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_region_end(name, len(name, c_int)), ierr)
  end subroutine pm_mpi_region_end

  ! With intent(out), flang 19 would call its run-time library to give the profile its default value.
  subroutine pm_mpi_profile_load(path, profile, ierr)
    character(len=*), intent(in) :: path
    type(pm_mpi_profile), intent(inout) :: profile
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_profile_load(path, len(path, c_int), profile%handle), ierr)
  end subroutine pm_mpi_profile_load

  ! Unlike in C, variant is blank if nothing is chosen, or if the choice does not fit in it.
  subroutine pm_mpi_profile_choose(profile, task, goal, busy, variant, ierr)
    type(pm_mpi_profile), intent(in) :: profile
    character(len=*), intent(in) :: task, busy
    integer(c_int), intent(in) :: goal
    character(len=*), intent(out) :: variant
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_profile_choose(profile%handle, task, len(task, c_int), goal, busy, len(busy, c_int), &
                                   variant, len(variant, c_int)), ierr)
  end subroutine pm_mpi_profile_choose

  subroutine pm_mpi_profile_free(profile, ierr)
    type(pm_mpi_profile), intent(inout) :: profile
    integer(c_int), intent(out), optional :: ierr
    call set_ierr(c_profile_free(profile%handle), ierr)
    profile%handle = c_null_ptr
  end subroutine pm_mpi_profile_free

  ! The rest serves programs whose default integer has 8 bytes. Their MPI's handles may still have 4.

  subroutine open_string_i8(path, ierr)
    character(len=*), intent(in), optional :: path
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call open_string(path, status)
    ierr = status
  end subroutine open_string_i8

  subroutine open_array_i8(path, ierr)
    character(kind=c_char), intent(in) :: path(*)
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call open_array(path, status)
    ierr = status
  end subroutine open_array_i8

  subroutine open_handle_i8(comm, path, ierr)
    integer(c_int), intent(in) :: comm
    character(len=*), intent(in) :: path
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call open_handle_string(comm, path, status)
    ierr = status
  end subroutine open_handle_i8

  subroutine open_handle_64_i8(comm, path, ierr)
    integer(c_int64_t), intent(in) :: comm
    character(len=*), intent(in) :: path
    integer(c_int64_t), intent(out), optional :: ierr
    integer(c_int) :: status
    call open_handle_string(int(comm, c_int), path, status)
    if (present(ierr)) ierr = status
  end subroutine open_handle_64_i8

  subroutine open_f08_i8(comm, path, ierr)
    type(MPI_Comm), intent(in) :: comm
    character(len=*), intent(in) :: path
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call open_f08_string(comm, path, status)
    ierr = status
  end subroutine open_f08_i8

  subroutine monitor_i8(step, substep, ierr)
    integer(c_int64_t), intent(in) :: step
    integer(c_int64_t), intent(in), optional :: substep
    integer(c_int64_t), intent(out) :: ierr
    if (present(substep)) then
      ierr = c_monitor(step, int(substep, c_int))
    else
      ierr = c_monitor(step, 1_c_int)
    end if
  end subroutine monitor_i8

  integer(c_int64_t) function record_i8(step, substep, initial_sync, initial_rec)
    integer(c_int64_t), intent(in) :: step, substep, initial_sync, initial_rec
    record_i8 = c_record(step, int(substep, c_int), int(initial_sync, c_int), int(initial_rec, c_int))
  end function record_i8

  subroutine name_substep_i8(substep, name, ierr)
    integer(c_int64_t), intent(in) :: substep
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call name_substep_64(substep, name, status)
    ierr = status
  end subroutine name_substep_i8

  subroutine add_work_double_i8(amount, unit, ierr)
    real(c_double), intent(in) :: amount
    character(len=*), intent(in) :: unit
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call add_work_double(amount, unit, status)
    ierr = status
  end subroutine add_work_double_i8

  subroutine add_work_single_i8(amount, unit, ierr)
    real(c_float), intent(in) :: amount
    character(len=*), intent(in) :: unit
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call add_work_single(amount, unit, status)
    ierr = status
  end subroutine add_work_single_i8

  subroutine add_work_64_i8(amount, unit, ierr)
    integer(c_int64_t), intent(in) :: amount
    character(len=*), intent(in) :: unit
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call add_work_64(amount, unit, status)
    ierr = status
  end subroutine add_work_64_i8

  subroutine energy_i8(scope, joules, seconds, ierr)
    integer(c_int), intent(in) :: scope
    real(c_double), intent(out) :: joules
    real(c_double), intent(out), optional :: seconds
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call pm_mpi_energy(scope, joules, seconds, status)
    ierr = status
  end subroutine energy_i8

  subroutine energy_64_i8(scope, joules, seconds, ierr)
    integer(c_int64_t), intent(in) :: scope
    real(c_double), intent(out) :: joules
    real(c_double), intent(out), optional :: seconds
    integer(c_int64_t), intent(out), optional :: ierr
    integer(c_int) :: status
    call pm_mpi_energy(int(scope, c_int), joules, seconds, status)
    if (present(ierr)) ierr = status
  end subroutine energy_64_i8

  subroutine close_i8(ierr)
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call pm_mpi_close(status)
    ierr = status
  end subroutine close_i8

  subroutine region_begin_i8(name, ierr)
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call pm_mpi_region_begin(name, status)
    ierr = status
  end subroutine region_begin_i8

  subroutine region_begin_variant_i8(name, variant, ierr)
    character(len=*), intent(in) :: name, variant
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call pm_mpi_region_begin_variant(name, variant, status)
    ierr = status
  end subroutine region_begin_variant_i8

  subroutine region_end_i8(name, ierr)
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call pm_mpi_region_end(name, status)
    ierr = status
  end subroutine region_end_i8

  subroutine profile_load_i8(path, profile, ierr)
    character(len=*), intent(in) :: path
    type(pm_mpi_profile), intent(inout) :: profile
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call pm_mpi_profile_load(path, profile, status)
    ierr = status
  end subroutine profile_load_i8

  subroutine profile_choose_i8(profile, task, goal, busy, variant, ierr)
    type(pm_mpi_profile), intent(in) :: profile
    character(len=*), intent(in) :: task, busy
    integer(c_int), intent(in) :: goal
    character(len=*), intent(out) :: variant
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call pm_mpi_profile_choose(profile, task, goal, busy, variant, status)
    ierr = status
  end subroutine profile_choose_i8

  subroutine profile_choose_64_i8(profile, task, goal, busy, variant, ierr)
    type(pm_mpi_profile), intent(in) :: profile
    character(len=*), intent(in) :: task, busy
    integer(c_int64_t), intent(in) :: goal
    character(len=*), intent(out) :: variant
    integer(c_int64_t), intent(out), optional :: ierr
    integer(c_int) :: status
    call pm_mpi_profile_choose(profile, task, int(goal, c_int), busy, variant, status)
    if (present(ierr)) ierr = status
  end subroutine profile_choose_64_i8

  subroutine profile_free_i8(profile, ierr)
    type(pm_mpi_profile), intent(inout) :: profile
    integer(c_int64_t), intent(out) :: ierr
    integer(c_int) :: status
    call pm_mpi_profile_free(profile, status)
    ierr = status
  end subroutine profile_free_i8

end module pm_mpi_lib
