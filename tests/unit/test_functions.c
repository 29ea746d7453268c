#include "unit.h"

#include "agent/attribution/sites.h"
#include "common/symbols/symbols.h"
#include "preload/mappings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SLICES = 6, WATTS = 200 };

static struct code_use book(struct sites *sites, struct samples *samples)
{
    static struct slice_energy slice;
    for (int64_t from = 0; from < SLICES * SLICE_LENGTH; from += SLICE_LENGTH) {
        slice.from = from;
        slice.until = from + SLICE_LENGTH;
        for (int64_t edge = 0; edge <= SLICE_BINS; edge++)
            for (int component = 0; component < COMPONENT_COUNT; component++)
                slice.joules[component][edge] =
                    component == COMPONENT_TOTAL ? WATTS * to_seconds(from + edge * BIN_LENGTH) : NAN;
        sites_attribute(sites, samples, &slice, NULL);
    }
    struct code_use sum = {.energy_j = {NAN, NAN, NAN, NAN}};
    for (size_t i = 0; i < sites->count; i++)
        code_use_add(&sum, &sites->rows[i].use);
    return sum;
}

/* Every thread runs from the start to a time of its own, so the samples explain all up to the last of those. */
TEST(samples_share_out_the_time_in_which_any_thread_ran)
{
    for (int trial = 0; trial < 12; trial++) {
        struct sites *sites = calloc(1, sizeof *sites);
        struct segment_address address;
        struct node_shm *shm = node_shm_create(&address);
        const int threads = trial == 0 ? 400 : 1 + random_below(9);
        int64_t longest = 0, cpu_time = 0;
        for (int thread = 0; thread < threads; thread++) {
            const int64_t stop = (int64_t)random_between(0.5 * SECOND, 1.5 * SECOND);
            int64_t time = 0;
            for (int32_t length; time + (length = 1000000 + random_below(5000000)) < stop; cpu_time += length)
                samples_put(&shm->samples, (struct code_sample){(time += length) - SAMPLE_PERIOD / 2,
                                                                random_below(1 << 30), length, (float)length, 0, 0});
            longest = max_i64(longest, time);
        }
        const struct code_use sum = book(sites, &shm->samples);
        assert_near(sum.time_s, to_seconds(longest), 1e-4);
        assert_near(sum.energy_j[COMPONENT_TOTAL], WATTS * sum.time_s, 1e-6);
        assert_near(sum.cpu_time_s, to_seconds(cpu_time), 1e-6);
        assert_near(sum.instructions / (double)cpu_time, 1, 1e-6);
        assert_true(isnan(sum.energy_j[COMPONENT_GPU]) && (trial > 0 || sites->count == MAX_ADDRESSES + 1));
        segment_destroy(shm, &address);
        free(sites);
    }
}

TEST(any_address_in_a_mapped_file_gives_its_offset)
{
    static struct mappings mappings;
    struct segment_address address;
    struct node_shm *shm = node_shm_create(&address);
    char path[] = "/tmp/pm mpi - XXXXXX";
    const int fd = mkstemp(path);
    const long page = sysconf(_SC_PAGESIZE);
    for (int trial = 0; trial < 200; trial++) {
        const long offset = page * random_below(100000), inside = random_below((int)page);
        const char *memory = mmap(NULL, (size_t)page, trial % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE, fd, offset);
        const struct mapping mapping = mappings_find(&mappings, 0, shm, (uintptr_t)(memory + inside));
        assert_int_equal(mapping_offset(&mapping, (uintptr_t)(memory + inside)), offset + inside);
        assert_string_equal(shm->samples.modules[mapping.module].path, path);
        assert_false(mapping.is_executable);
        assert_int_equal(mappings_find(&mappings, 0, shm, 1).module, 0);
    }
    close(fd);
    unlink(path);
    segment_destroy(shm, &address);
}

TEST(names_are_made_readable)
{
    static const char *const cases[][2] = {
        {"_ZN4Pair7computeEii._omp_fn.0", "Pair::compute(int, int)"},
        {"__qs_scf_MOD_scf_env_do_scf.cold", "qs_scf::scf_env_do_scf"},
        {"qs_scf_mp_solve_", "qs_scf::solve"},
        {"solve$qs_scf_", "qs_scf::solve"},
        {"_QMqs_scfPsolve", "qs_scf::solve"},
        {"dgemm_", "dgemm"},
        {"MAIN__", "main program"},
        {"exp@@GLIBC_2.29", "exp"},
        {"__memcpy_avx", "__memcpy_avx"},
        {"gmp_mp_free", "gmp_mp_free"},
        {".omp_outlined.", ".omp_outlined"},
        {"_Znonsense", "_Znonsense"},
    };
    char name[64];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        symbol_make_readable(cases[i][0], name, sizeof name);
        assert_string_equal(name, cases[i][1]);
    }
    static const char *const pieces[] = {"_", "__", "_MOD_", "_mp_", "_QM", "P", "$", ".", "a"};
    for (int trial = 0; trial < 5000; trial++) {
        char symbol[64] = "", *end = symbol;
        for (int i = random_below(6); i >= 0; i--)
            end = stpcpy(end, pieces[random_below(COUNT_OF(pieces))]);
        symbol_make_readable(symbol, name, sizeof name);
        assert_in_range(strlen(name), 1, strlen(symbol) + 1);
    }
}

RUN_TESTS(cmocka_unit_test(samples_share_out_the_time_in_which_any_thread_ran),
          cmocka_unit_test(any_address_in_a_mapped_file_gives_its_offset), cmocka_unit_test(names_are_made_readable))
