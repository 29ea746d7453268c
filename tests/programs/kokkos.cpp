// A Kokkos program with a region around two kernels of known power. It also launches a kernel as a GPU's back end
// would.
#include "power_levels.h"

#include <Kokkos_Core.hpp>
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    Kokkos::initialize(argc, argv);
    Kokkos::Profiling::pushRegion("MPI_halo");
    Kokkos::parallel_for("dear", 1, [](int) { draw(3, 1); });
    int sum = 0;
    Kokkos::parallel_reduce(
        "cheap", 1, [](int, int &part) { draw(2, 2), part++; }, sum);
    MPI_Barrier(MPI_COMM_WORLD);
    Kokkos::Profiling::popRegion();
    Kokkos::parallel_scan(std::string(200, 'x') + "1", 1, [](int, int &, bool) {});
    Kokkos::parallel_scan(std::string(200, 'x') + "2", 1, [](int, int &, bool) {});

    const uint32_t gpu = static_cast<uint32_t>(Kokkos::Tools::Experimental::DeviceType::Cuda) << 24;
    uint64_t id = 0;
    Kokkos::Tools::beginParallelFor("on a GPU", gpu, &id);
    Kokkos::Tools::endParallelFor(id);
    Kokkos::Tools::markEvent("an event");
    Kokkos::finalize();
    printf("sum %d\n", sum);
    return MPI_Finalize();
}
