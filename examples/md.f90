! A Lennard-Jones liquid by velocity Verlet, with the atoms shared out among the ranks. Each step is marked as
! DL_POLY's would be: forces, integration, and now and then a restart file.
!
!     mpif90 md.f90 $(pkg-config --cflags --libs pmmpi) -o md && mpirun -n 2 ./md [steps]
program md
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use mpi_f08
  use pm_mpi_lib
  implicit none

  integer, parameter :: substep_forces = 1, substep_integration = 2, substep_restart = 3
  integer, parameter :: side = 14, atoms = side**3, restart_every = 50
  real(dp), parameter :: density = 0.8_dp, cutoff = 2.5_dp, dt = 0.004_dp
  real(dp), parameter :: box = real(side, dp) / density**(1.0_dp / 3.0_dp)

  real(dp) :: position(3, atoms), velocity(3, atoms), force(3, atoms), potential
  integer :: rank, ranks, step, steps

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  steps = steps_wanted()
  call place_atoms()

  call pm_mpi_open('md.h5')
  call pm_mpi_name_substep(substep_forces, 'forces')
  call pm_mpi_name_substep(substep_integration, 'integration')
  call pm_mpi_name_substep(substep_restart, 'restart file')
  call compute_forces()
  call pm_mpi_monitor(0, substep_forces)
  do step = 1, steps
    velocity = velocity + 0.5_dp * dt * force
    position = modulo(position + dt * velocity, box)
    call pm_mpi_monitor(step, substep_integration)

    call compute_forces()
    call pm_mpi_monitor(step, substep_forces)

    velocity = velocity + 0.5_dp * dt * force
    call pm_mpi_monitor(step, substep_integration)

    if (mod(step, restart_every) == 0) then
      if (rank == 0) call write_restart()
      call pm_mpi_monitor(step, substep_restart)
    end if
  end do
  call pm_mpi_close()

  call MPI_Finalize()

contains

  integer function steps_wanted()
    character(len=16) :: argument
    integer :: status
    call get_command_argument(1, argument)
    read (argument, *, iostat=status) steps_wanted
    if (status /= 0) steps_wanted = 200
  end function steps_wanted

  ! A cubic lattice, with the same scattered velocities on every rank.
  subroutine place_atoms()
    integer :: i
    do i = 1, atoms
      position(:, i) = real([mod(i, side), mod(i / side, side), mod(i / side**2, side)], dp) * box / real(side, dp)
      velocity(:, i) = 1.5_dp * sin(real(i, dp)**2 * [1.1_dp, 2.3_dp, 3.7_dp])
    end do
    velocity = velocity - spread(sum(velocity, dim=2) / real(atoms, dp), 2, atoms)
  end subroutine place_atoms

  subroutine compute_forces()
    real(dp), parameter :: at_cutoff = 4.0_dp * (cutoff**(-12) - cutoff**(-6))
    real(dp) :: apart(3), pull(3), r2, r6
    integer :: i, j
    call pm_mpi_region_begin('pair forces')
    force = 0.0_dp
    potential = 0.0_dp
    do i = rank + 1, atoms, ranks
      do j = i + 1, atoms
        apart = position(:, i) - position(:, j)
        apart = apart - box * real(int(2.0_dp * apart / box), dp)
        r2 = sum(apart**2)
        if (r2 >= cutoff**2) cycle
        r6 = 1.0_dp / r2**3
        pull = 24.0_dp * r6 * (2.0_dp * r6 - 1.0_dp) / r2 * apart
        force(:, i) = force(:, i) + pull
        force(:, j) = force(:, j) - pull
        potential = potential + 4.0_dp * r6 * (r6 - 1.0_dp) - at_cutoff
      end do
    end do
    call pm_mpi_region_end('pair forces')

    call pm_mpi_region_begin('sum over ranks')
    call MPI_Allreduce(MPI_IN_PLACE, force, size(force), MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    call MPI_Allreduce(MPI_IN_PLACE, potential, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    call pm_mpi_region_end('sum over ranks')
  end subroutine compute_forces

  subroutine write_restart()
    integer :: unit, i
    open (newunit=unit, file='md.restart', action='write', status='replace')
    write (unit, '(6es24.15)') (position(:, i), velocity(:, i), i=1, atoms)
    close (unit)
    print '(a, i6, a, f10.5)', 'step', step, '  total energy per atom', &
      (potential + 0.5_dp * sum(velocity**2)) / real(atoms, dp)
  end subroutine write_restart

end program md
