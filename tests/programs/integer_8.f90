! Every call, from a program that is compiled with -fdefault-integer-8. Its MPI still has integers of 4 bytes.
program integer_8
  use, intrinsic :: iso_c_binding, only: c_char, c_null_char
  use, intrinsic :: iso_fortran_env, only: int32, real64
  use mpi
  use pm_mpi_lib
  use pat_mpi_lib
  use papi_mpi_lib
  implicit none

  integer(int32) :: mpi_ierr
  integer :: ierr, comm, scope, goal
  real(real64) :: joules
  type(pm_mpi_profile) :: profile
  character(len=16) :: variant
  character(kind=c_char) :: array(5) = ['a', '.', 'h', '5', c_null_char]

  if (storage_size(ierr) /= 64) error stop 'integers must have 8 bytes'
  ierr = -1
  call MPI_Init(mpi_ierr)
  call pm_mpi_region_begin('early', ierr)
  call expect(PM_MPI_NOT_INITIALISED)

  comm = MPI_COMM_WORLD
  call pm_mpi_open_comm(comm, 'wide.h5', ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_open_comm(MPI_COMM_WORLD, 'second.h5', ierr)
  call expect(PM_MPI_ALREADY_OPEN)
  call pm_mpi_open(ierr=ierr)
  call expect(PM_MPI_ALREADY_OPEN)
  call pm_mpi_name_substep(2, 'forces', ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_region_begin_variant('task', 'gpu', ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_region_end('task', ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_monitor(1, ierr=ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_monitor(5000000000, 2, ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_monitor(2, 3)
  ierr = pm_mpi_record(3, 4, 0, 0)
  call expect(PM_MPI_OK)
  call pm_mpi_add_work(2, 'steps', ierr)
  call pm_mpi_add_work(0.5, 'steps', ierr)
  call pm_mpi_add_work(0.5_real64, 'steps', ierr)
  call expect(PM_MPI_OK)
  call pm_mpi_energy(PM_MPI_NODE, joules, ierr=ierr)
  scope = 7
  call pm_mpi_energy(scope, joules, ierr=ierr)
  call expect(PM_MPI_BAD_ARGUMENT)
  call pm_mpi_close(ierr)
  call expect(PM_MPI_OK)

  call pm_mpi_profile_load('profile.json', profile, ierr)
  call expect(PM_MPI_OK)
  goal = PM_MPI_LEAST_TIME
  call pm_mpi_profile_choose(profile, 'no such task', goal, '', variant, ierr)
  call expect(PM_MPI_NO_CHOICE)
  call pm_mpi_profile_choose(profile, 'no such task', PM_MPI_LEAST_ENERGY, '', variant, ierr)
  call expect(PM_MPI_NO_CHOICE)
  call pm_mpi_profile_free(profile, ierr)
  call expect(PM_MPI_OK)

  call pat_mpi_initialise(array, ierr)
  call expect(PM_MPI_OK)
  call pat_mpi_reset(1, ierr)
  call pat_mpi_finalise(ierr)
  call expect(PM_MPI_OK)
  call papi_mpi_initialise('papi.h5', ierr)
  call expect(PM_MPI_OK)
  call papi_mpi_reset(1)
  ierr = papi_mpi_record(1, 1, 1, 0)
  call papi_mpi_finalise(ierr)
  call expect(PM_MPI_OK)
  call MPI_Finalize(mpi_ierr)

contains

  subroutine expect(status)
    integer(int32), intent(in) :: status
    if (ierr /= status) error stop 'a call gave another status'
    ierr = -1
  end subroutine expect

end program integer_8
