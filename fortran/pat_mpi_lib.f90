! The calls of pat_mpi_lib, served by pm_mpi. pat_mpi_lib.h describes them.
! Compile this file after pm_mpi_lib.f90.
module pat_mpi_lib
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_int64_t
  use pm_mpi_lib, only: pat_mpi_record => pm_mpi_record, pat_mpi_finalise => pm_mpi_finalise, &
                        pat_mpi_monitor => pm_mpi_monitor, pat_mpi_close => pm_mpi_close
  implicit none
  private

  public :: pat_mpi_initialise, pat_mpi_reset, pat_mpi_record, pat_mpi_finalise
  public :: pat_mpi_open, pat_mpi_monitor, pat_mpi_close

  interface pat_mpi_initialise
    module procedure open_string, open_array, open_string_i8, open_array_i8
  end interface pat_mpi_initialise

  interface pat_mpi_open
    module procedure open_string, open_array, open_string_i8, open_array_i8
  end interface pat_mpi_open

  interface pat_mpi_reset
    module procedure pat_mpi_reset, reset_i8
  end interface pat_mpi_reset

  interface
    integer(c_int) function c_open(path, length) bind(c, name='pm_mpi_fortran_pat_open')
      import :: c_char, c_int
      implicit none
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: length
    end function c_open

    integer(c_int) function c_reset(initial_sync) bind(c, name='pat_mpi_reset')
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

  subroutine pat_mpi_reset(initial_sync, ierr)
    integer(c_int), intent(in) :: initial_sync
    integer(c_int), intent(out), optional :: ierr
    integer(c_int) :: status
    status = c_reset(initial_sync)
    if (present(ierr)) ierr = status
  end subroutine pat_mpi_reset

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
    call pat_mpi_reset(int(initial_sync, c_int), status)
    if (present(ierr)) ierr = status
  end subroutine reset_i8

end module pat_mpi_lib
