! A program that knows nothing of pm_mpi. The preprocessor chooses its binding: F08, MODULE, or else mpif.h.
program unmodified
#if defined F08
  use mpi_f08
#elif defined MODULE
  use mpi
#endif
  implicit none
#if !defined F08 && !defined MODULE
  include 'mpif.h'
#endif
  integer :: rank, total, step, level, ierr

#ifdef MODULE
  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ierr)
#else
  call MPI_Init(ierr)
#endif
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  do step = 1, 5
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  end do
  call MPI_Sendrecv(total, 1, MPI_INTEGER, 1 - rank, 0, level, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, &
                    MPI_STATUS_IGNORE, ierr)
  call MPI_Pcontrol(7)
  if (rank == 0) print '(a, i0)', 'sum ', level
  call MPI_Finalize(ierr)
end program
