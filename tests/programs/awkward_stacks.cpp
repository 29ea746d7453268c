// Threads whose stacks are hard to unwind, or that hold the locks which an unwinder might want.
//
//     awkward_stacks BYTES_OF_STACK_TO_SPARE
#include <alloca.h>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdexcept>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define FUNCTION extern "C" __attribute__((noinline)) void

static const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(1500);

static bool goes_on()
{
    return std::chrono::steady_clock::now() < end;
}

FUNCTION spin()
{
    for (volatile int i = 0; i < 100000; i = i + 1)
        continue;
}

#ifdef __x86_64__
// Its unwind table says that the frame is at the address in a register, which holds whatever it was given.
asm(".globl misdescribed\n.type misdescribed, @function\nmisdescribed:\n.cfi_startproc\n.cfi_def_cfa %rdi, 8\n"
    "mov $300000, %ecx\n1: dec %ecx\njnz 1b\nret\n.cfi_endproc\n.size misdescribed, .-misdescribed");
extern "C" void misdescribed(const void *frame);
#else
FUNCTION misdescribed(const void *)
{
    spin();
}
#endif

FUNCTION with_wrong_tables()
{
    static const void *const itself[] = {reinterpret_cast<const void *>(misdescribed), itself};
    const void *const frames[] = {nullptr, mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), itself,
                                  itself + 1, "no address, but text"};
    for (const void *frame : frames)
        misdescribed(frame);
    munmap(const_cast<void *>(frames[1]), 4096);
}

FUNCTION recurse(int depth)
{
    depth > 0 ? recurse(depth - 1) : spin();
    asm volatile("");
}

FUNCTION deeply_nested()
{
    recurse(1000);
    asm volatile("");
}

FUNCTION shallowly_nested()
{
    recurse(50);
    asm volatile("");
}

FUNCTION loading()
{
    dlclose(dlopen("libresolv.so.2", RTLD_NOW));
    dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return free(malloc(100000)), 0; }, nullptr);
}

FUNCTION throwing()
{
    try {
        throw std::runtime_error("caught");
    } catch (const std::runtime_error &) {
        spin();
    }
}

FUNCTION forking()
{
    const pid_t child = fork();
    for (int i = 0; i < 100; i++)
        spin();
    int status = 0;
    if (child == 0)
        _exit(0);
    if (waitpid(child, &status, 0) != child || status != 0)
        abort();
}

// Leaves room for the kernel's signal frame and little more.
FUNCTION nearly_out_of_stack()
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    const long left = static_cast<char *>(__builtin_frame_address(0)) - static_cast<char *>(lowest);
    *static_cast<volatile char *>(alloca(static_cast<size_t>(left - strtol(getenv("SPARE_STACK"), nullptr, 10)))) = 0;
    spin();
    asm volatile("");
}

static char *handlers_frame;

static long bytes_of_signal_frame()
{
    signal(SIGUSR1, [](int) { handlers_frame = static_cast<char *>(__builtin_frame_address(0)); });
    raise(SIGUSR1);
    return static_cast<char *>(__builtin_frame_address(0)) - handlers_frame;
}

int main(int argc, char **argv)
{
    setenv("SPARE_STACK", std::to_string(bytes_of_signal_frame() + strtol(argv[argc - 1], nullptr, 10)).c_str(), 1);
    std::vector<std::thread> threads;
    for (auto work :
         {with_wrong_tables, deeply_nested, shallowly_nested, loading, throwing, forking, nearly_out_of_stack})
        threads.emplace_back([work] {
            while (goes_on())
                work();
        });
    for (auto &thread : threads)
        thread.join();
    puts("done");
}
