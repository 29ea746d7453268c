! Every way in which old and new programs call the modules.
program calls
  use, intrinsic :: ieee_exceptions
  use, intrinsic :: iso_c_binding, only: c_char, c_null_char
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi
  use pm_mpi_lib
  use pat_mpi_lib
  use papi_mpi_lib
  implicit none

  character(len=40) :: padded = 'padded.h5'//char(0)
  character(len=40) :: plain = 'plain name.h5'
  character(kind=c_char) :: array(5) = ['a', '.', 'h', '5', c_null_char]
  type(ieee_flag_type), parameter :: trapped(2) = [ieee_invalid, ieee_divide_by_zero]
  logical :: can_trap
  integer :: ierr
  real(real64) :: joules, seconds

  ! No call may raise an exception that the program traps. UCX raises one of its own in MPI_Init.
  can_trap = ieee_support_halting(ieee_invalid)
  if (can_trap) call ieee_set_halting_mode(trapped, .true.)
  call pm_mpi_monitor(1, ierr=ierr)
  call expect(PM_MPI_NOT_INITIALISED)
  if (can_trap) call ieee_set_halting_mode(trapped, .false.)
  call MPI_Init(ierr)
  call ieee_set_flag(trapped, .false.)
  if (can_trap) call ieee_set_halting_mode(trapped, .true.)

  call pm_mpi_open(padded)
  call pm_mpi_region_begin(plain)
  call pm_mpi_region_begin_variant('task'//char(0), 'gpu  ', ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_region_end('task')
  call pm_mpi_region_end('plain name.h5', ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_name_substep(2, plain)
  call pm_mpi_name_substep(3_int64, 'forces', ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_monitor(7)
  call pm_mpi_monitor(7, 2)
  call pm_mpi_monitor(5000000000_int64, substep=3, ierr=ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_add_work(0.5_real64, 'ns  ')
  call pm_mpi_add_work(0.25, 'ns')
  call pm_mpi_add_work(1, 'ns')
  call pm_mpi_add_work(250_int64, 'ps', ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_energy(PM_MPI_NODE, joules)
  call pm_mpi_energy(PM_MPI_JOB, joules, seconds, ierr)
  if (seconds < 0 .or. (ierr /= PM_MPI_OK .and. ierr /= PM_MPI_COUNTER_ERROR)) error stop 'wrong energy'
  call pm_mpi_close()

  call pm_mpi_initialise(plain, ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_open('second.h5', ierr)
  call expect(PM_MPI_ALREADY_OPEN)
  ierr = pm_mpi_record(1, 2, 1, 1)
  call expect(PM_MPI_OK)
  call pm_mpi_finalise(ierr)
  call expect(PM_MPI_OK)

  call pm_mpi_open(array)
  call pm_mpi_close()
  call pm_mpi_open_comm(MPI_COMM_WORLD, '   ')
  call pm_mpi_close()
  call with_f08()
  call choose()

  call pat_mpi_open('pat1.h5'//char(0))
  call pat_mpi_monitor(1, 1)
  call pat_mpi_close()
  call pat_mpi_initialise('pat.h5')
  call pat_mpi_reset(1)
  ierr = pat_mpi_record(1, 1, 1, 0)
  call pat_mpi_finalise()
  call papi_mpi_initialise('papi.h5'//char(0))
  call papi_mpi_reset(0)
  ierr = ierr + papi_mpi_record(1, 1, 0, 0)
  call papi_mpi_finalise()
  call expect(PM_MPI_OK)
  call MPI_Finalize(ierr)

contains

  subroutine expect(status)
    integer, intent(in) :: status
    if (ierr /= status) error stop 'wrong status'
  end subroutine expect

  subroutine with_f08()
    use mpi_f08, only: MPI_COMM_WORLD
    call pm_mpi_open_comm(MPI_COMM_WORLD, 'f08.h5', ierr)
    call expect(PM_MPI_OK)
    call pm_mpi_close()
  end subroutine with_f08

  subroutine choose()
    type(pm_mpi_profile) :: profile
    character(len=8) :: variant
    call pm_mpi_profile_load('profile.json', profile)
    call pm_mpi_profile_choose(profile, 'solve', PM_MPI_LEAST_TIME, 'gpu', variant, ierr)
    if (variant /= 'blocked') error stop 'wrong choice'
    call pm_mpi_profile_free(profile)
  end subroutine choose

end program calls
