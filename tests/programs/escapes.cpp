// Leaves MPI_Send from its error handler three times, by "throw" or by "longjmp". Then it sleeps and goes on with MPI.
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <mpi.h>
#include <stdexcept>
#include <unistd.h>

namespace
{
bool throws;
std::jmp_buf place;
int escapes;

void escape(MPI_Comm *, int *, ...)
{
    if (throws)
        throw std::runtime_error("no such rank");
    std::longjmp(place, 1);
}

void send_wrongly()
{
    int value = 0;
    if (setjmp(place) != 0) {
        escapes++;
        return;
    }
    try {
        MPI_Send(&value, 1, MPI_INT, 1000, 0, MPI_COMM_WORLD);
    } catch (const std::runtime_error &) {
        escapes++;
    }
}

// Deeper in the stack than the call that was left.
__attribute__((noinline)) void wait_deeply()
{
    volatile char room[4096];
    room[0] = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(5 + room[0]);
}
} // namespace

int main(int argc, char **argv)
{
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    throws = std::strcmp(argv[1], "throw") == 0;
    MPI_Comm_create_errhandler(escape, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (int i = 0; i < 3; i++) {
        send_wrongly();
        usleep(200000);
        wait_deeply();
    }
    std::printf("escapes %d\n", escapes);
    return MPI_Finalize();
}
