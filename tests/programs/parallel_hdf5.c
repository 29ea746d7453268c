/* Writes a file with parallel HDF5 for over a second, and checks it. With LINKED, it also calls pm_mpi. */
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
#ifdef LINKED
#include <pm_mpi_lib.h>
#else
#define pm_mpi_open(path)
#define pm_mpi_monitor(step, substep)
#endif

enum { STEPS = 40 };

#ifdef H5_HAVE_PARALLEL
static int write_and_read(hid_t file, int step, int rank, int ranks)
{
    char name[32];
    (void)snprintf(name, sizeof name, "step%d", step);
    const hsize_t all = (hsize_t)ranks, first = (hsize_t)rank, one = 1;
    const hid_t space = H5Screate_simple(1, &all, NULL), own = H5Screate_simple(1, &one, NULL),
                transfer = H5Pcreate(H5P_DATASET_XFER);
    const hid_t dataset = H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    int value = step + rank;
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &one, NULL);
    H5Dwrite(dataset, H5T_NATIVE_INT, own, space, transfer, &value);
    value = 0;
    H5Dread(dataset, H5T_NATIVE_INT, own, space, transfer, &value);
    H5Dclose(dataset);
    H5Pclose(transfer);
    H5Sclose(own);
    H5Sclose(space);
    return value;
}

int main(void)
{
    int rank, ranks, sum = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    pm_mpi_open(NULL);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    const hid_t file = H5Fcreate("own.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    for (int step = 1; step <= STEPS; step++) {
        sum += write_and_read(file, step, rank, ranks);
        usleep(50000);
        MPI_Barrier(MPI_COMM_WORLD);
        pm_mpi_monitor(step, 1);
    }
    H5Pclose(access);
    printf("sum %d %d\n", sum - STEPS * rank, H5Fclose(file));
    return MPI_Finalize();
}
#endif
