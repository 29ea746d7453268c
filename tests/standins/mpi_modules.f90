! Open MPI's Fortran modules, as far as the tests use them, for a compiler that can't read the installed ones.
! They only declare things. The calls go to Open MPI's own Fortran libraries.
module mpi
  implicit none
  include 'mpif.h'
end module mpi

module mpi_f08
  use mpi, only: MPI_IN_PLACE, MPI_STATUS_IGNORE, MPI_INTEGER, MPI_DOUBLE_PRECISION, MPI_SUM, world => MPI_COMM_WORLD
  implicit none
  private :: world

  type, bind(c) :: MPI_Comm
    integer :: MPI_VAL
  end type MPI_Comm

  type(MPI_Comm), parameter :: MPI_COMM_WORLD = MPI_Comm(world)

  interface MPI_Init
    subroutine MPI_Init_f08(ierror)
      integer, intent(out), optional :: ierror
    end subroutine
  end interface

  interface MPI_Finalize
    subroutine MPI_Finalize_f08(ierror)
      integer, intent(out), optional :: ierror
    end subroutine
  end interface

  interface MPI_Pcontrol
    subroutine MPI_Pcontrol_f08(level)
      integer, intent(in) :: level
    end subroutine
  end interface

  interface MPI_Comm_rank
    subroutine MPI_Comm_rank_f08(comm, rank, ierror)
      import :: MPI_Comm
      type(MPI_Comm), intent(in) :: comm
      integer, intent(out) :: rank
      integer, intent(out), optional :: ierror
    end subroutine
  end interface

  interface MPI_Comm_size
    subroutine MPI_Comm_size_f08(comm, size, ierror)
      import :: MPI_Comm
      type(MPI_Comm), intent(in) :: comm
      integer, intent(out) :: size
      integer, intent(out), optional :: ierror
    end subroutine
  end interface

  interface MPI_Allreduce
    subroutine MPI_Allreduce_f08(sendbuf, recvbuf, count, datatype, op, comm, ierror)
      import :: MPI_Comm
      !dir$ ignore_tkr sendbuf, recvbuf
      integer :: sendbuf(*), recvbuf(*)
      integer, intent(in) :: count, datatype, op
      type(MPI_Comm), intent(in) :: comm
      integer, intent(out), optional :: ierror
    end subroutine
  end interface

  interface MPI_Sendrecv
    subroutine MPI_Sendrecv_f08(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, &
                                recvtag, comm, status, ierror)
      import :: MPI_Comm
      !dir$ ignore_tkr sendbuf, recvbuf
      integer :: sendbuf(*), recvbuf(*), status(*)
      integer, intent(in) :: sendcount, sendtype, dest, sendtag, recvcount, recvtype, source, recvtag
      type(MPI_Comm), intent(in) :: comm
      integer, intent(out), optional :: ierror
    end subroutine
  end interface
end module mpi_f08
