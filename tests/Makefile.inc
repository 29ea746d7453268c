if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_account tests/unit/test_marks tests/unit/test_meter tests/unit/test_parsers \
	tests/unit/test_tracker tests/unit/test_attribution tests/unit/test_functions tests/unit/test_answers \
	tests/unit/test_meter_exact tests/unit/test_attribution_exact tests/unit/test_tables \
	tests/unit/test_delay_fit tests/unit/test_stored_delays tests/unit/test_checks_exact tests/unit/test_sharing \
	tests/unit/test_papi_events
if HAVE_LAPACKE
check_PROGRAMS += tests/unit/test_fit
endif
endif
LDADD = $(own_libraries) $(analysis_libraries) $(CMOCKA_LIBS)
simulation_sources = tests/unit/simulated_node.c tests/unit/simulated_node.h tests/unit/simulated_time.c
tests_unit_test_meter_exact_SOURCES = tests/unit/test_meter_exact.c $(simulation_sources)
tests_unit_test_attribution_exact_SOURCES = tests/unit/test_attribution_exact.c $(simulation_sources)
tests_unit_test_checks_exact_SOURCES = tests/unit/test_checks_exact.c tests/unit/simulated_time.c
loop_sources = tests/unit/loop_families.c tests/unit/loop_families.h tests/unit/simulated_loop.c \
	tests/unit/simulated_loop.h
tests_unit_test_fit_SOURCES = tests/unit/test_fit.c $(loop_sources)
tests_unit_test_functions_SOURCES = tests/unit/test_functions.c src/preload/mappings.c
tests_unit_test_functions_CPPFLAGS = $(AM_CPPFLAGS)

.PHONY: units check-units
units: $(check_PROGRAMS)

# After a cross build, set EMULATOR to a program such as qemu-aarch64.
check-units: units
	@test -n '$(check_PROGRAMS)' || { echo 'The unit tests need cmocka.'; exit 1; }
	@for test in $(check_PROGRAMS); do $(EMULATOR) ./$$test 2>&1 || exit 1; done

# Needs CFLAGS=-fsanitize=fuzzer-no-link,address,undefined and clang behind the MPI wrapper.
EXTRA_PROGRAMS += tests/fuzz/counter_line tests/fuzz/settings
tests_fuzz_counter_line_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_settings_LDFLAGS = -fsanitize=fuzzer
FUZZ_FLAGS = -seed=1 -runs=300000

.PHONY: fuzz
fuzz: tests/fuzz/counter_line$(EXEEXT) tests/fuzz/settings$(EXEEXT)
	@for target in $^; do ./$$target $(FUZZ_FLAGS) 2>fuzz.log || { cat fuzz.log; exit 1; }; \
	  echo "$$target: `tail -n 1 fuzz.log`"; done

EXTRA_DIST += tests/unit/random.h tests/unit/unit.h tests/harness tests/jobs tests/machines tests/programs tests/samples tests/standins

# Jobs are tested, and benchmarks run, against an installed copy.
stage = $(abs_builddir)/stage
harness_environment = TEST_PREFIX='$(stage)$(prefix)' TEST_LIBDIR='$(stage)$(libdir)' \
	TEST_SCRATCH='$(stage)/scratch' TEST_CC='$(CC)' TEST_FC='$(FC)' TEST_HDF5_FLAGS='$(HDF5_CFLAGS) $(HDF5_LIBS)' \
	TEST_SANITIZERS='$(filter -fsanitize%,$(CFLAGS))' \
	PYTHONPATH='$(abs_srcdir)/tests' PYTHONDONTWRITEBYTECODE=1

.PHONY: stage check-jobs
stage: all
	$(AM_V_GEN)rm -rf '$(stage)' && $(MAKE) -s install DESTDIR='$(stage)' >/dev/null 2>stage.log

check-jobs: stage
	@test -n '$(PYTHON)' || { echo 'The tests of whole jobs need Python with pytest and h5py.'; exit 1; }
	$(AM_V_at)$(harness_environment) $(PYTHON) -m pytest -q -rs -p no:cacheprovider '$(srcdir)/tests/jobs' $(PYTEST_FLAGS)

check-local: check-units
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) check-jobs

clean-local:
	rm -rf '$(stage)' stage.log fuzz.log
