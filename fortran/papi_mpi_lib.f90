! The calls of papi_mpi_lib, served by pm_mpi. papi_mpi_lib.h describes them.
! Compile this file after pm_mpi_lib.f90.
module papi_mpi_lib
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_int64_t
  use pm_mpi_lib, only: papi_mpi_record => pm_mpi_record, papi_mpi_finalise => pm_mpi_finalise
  implicit none
  private

  public :: papi_mpi_initialise, papi_mpi_reset, papi_mpi_record, papi_mpi_finalise

  interface papi_mpi_initialise
    module procedure open_string, open_array, open_string_i8, open_array_i8
  end interface papi_mpi_initialise

  interface papi_mpi_reset
    module procedure papi_mpi_reset, reset_i8
  end interface papi_mpi_reset

  interface
    integer(c_int) function c_open(path, length) bind(c, name='pm_mpi_fortran_papi_open')
      import :: c_char, c_int
      implicit none
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: length
    end function c_open

    integer(c_int) function c_reset(initial_sync) bind(c, name='papi_mpi_reset')
      import :: c_int
      implicit none
      integer(c_int), value :: initial_sync
    end function c_reset
  end interface

contains

  subroutine open_string(path, ierr)
    character(len=*), intent(in) :: path
    integer(c_int), intent(out), optional :: ierr
    integer(c_int) :: status
    status = c_open(path, len(path, c_int))
    if (present(ierr)) ierr = status
  end subroutine open_string

  subroutine open_array(path, ierr)
    character(kind=c_char), intent(in) :: path(*)
    integer(c_int), intent(out), optional :: ierr
    integer(c_int) :: status
    status = c_open(path, -1_c_int)
    if (present(ierr)) ierr = status
  end subroutine open_array

  subroutine papi_mpi_reset(initial_sync, ierr)
    integer(c_int), intent(in) :: initial_sync
    integer(c_int), intent(out), optional :: ierr
    integer(c_int) :: status
    status = c_reset(initial_sync)
    if (present(ierr)) ierr = status
  end subroutine papi_mpi_reset

  ! The rest serves programs whose default integer has 8 bytes.

  subroutine open_string_i8(path, ierr)
    character(len=*), intent(in) :: path
    integer(c_int64_t), intent(out) :: ierr
    ierr = c_open(path, len(path, c_int))
  end subroutine open_string_i8

  subroutine open_array_i8(path, ierr)
    character(kind=c_char), intent(in) :: path(*)
    integer(c_int64_t), intent(out) :: ierr
    ierr = c_open(path, -1_c_int)
  end subroutine open_array_i8

  subroutine reset_i8(initial_sync, ierr)
    integer(c_int64_t), intent(in) :: initial_sync
    integer(c_int64_t), intent(out), optional :: ierr
    integer(c_int) :: status
    call papi_mpi_reset(int(initial_sync, c_int), status)
    if (present(ierr)) ierr = status
  end subroutine reset_i8

end module papi_mpi_lib
