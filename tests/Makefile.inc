if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_account tests/unit/test_marks tests/unit/test_meter tests/unit/test_parsers \
	tests/unit/test_tracker tests/unit/test_attribution tests/unit/test_functions tests/unit/test_answers \
	tests/unit/test_meter_exact tests/unit/test_attribution_exact tests/unit/test_tables \
	tests/unit/test_delay_fit tests/unit/test_stored_delays tests/unit/test_checks_exact tests/unit/test_sharing \
	tests/unit/test_papi_events tests/unit/test_call_paths tests/unit/test_tuning tests/unit/test_gates \
	tests/unit/test_usage tests/unit/test_cycle_clock
if HAVE_JANSSON
check_PROGRAMS += tests/unit/test_typed_input
endif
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
option_parser_sources = src/cli/usage/period.c src/cli/tune/choices.c src/cli/shared/printable.c src/cli/shared/json.c \
	src/cli/shared/command.c
tests_unit_test_typed_input_SOURCES = tests/unit/test_typed_input.c $(option_parser_sources)
tests_unit_test_typed_input_LDADD = $(LDADD) $(JANSSON_LIBS)
tests_unit_test_typed_input_CPPFLAGS = $(AM_CPPFLAGS)

.PHONY: units check-units
units: $(check_PROGRAMS)

# After a cross build, set EMULATOR to a program such as qemu-aarch64.
check-units: units
	@test -n '$(check_PROGRAMS)' || { echo 'The unit tests need cmocka.'; exit 1; }
	@for test in $(check_PROGRAMS); do $(EMULATOR) ./$$test 2>&1 || exit 1; done

# Needs CFLAGS=-fsanitize=fuzzer-no-link,address,undefined and clang behind the MPI wrapper.
fuzzers = tests/fuzz/counter_line tests/fuzz/settings tests/fuzz/typed_text tests/fuzz/archive_entry tests/fuzz/old_log \
	tests/fuzz/own_files
EXTRA_PROGRAMS += $(fuzzers)
tests_fuzz_counter_line_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_settings_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_archive_entry_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_old_log_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_own_files_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_typed_text_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_typed_text_SOURCES = tests/fuzz/typed_text.c $(option_parser_sources)
tests_fuzz_typed_text_CPPFLAGS = $(AM_CPPFLAGS)
tests_fuzz_typed_text_LDADD = $(LDADD) $(JANSSON_LIBS)
FUZZ_FLAGS = -seed=1 -runs=$$runs

# Every fuzzer starts from all the samples, of which it keeps those that get somewhere.
.PHONY: fuzz
fuzz: $(fuzzers)
	@for target in $^; do rm -rf fuzz.inputs; mkdir fuzz.inputs; \
	  case $$target in *old_log | *own_files) runs=10000;; *counter_line | *settings) runs=300000;; *) runs=100000;; esac; \
	  ./$$target -timeout=60 $(FUZZ_FLAGS) fuzz.inputs '$(srcdir)/tests/fuzz/seeds' \
	    `test $$target != tests/fuzz/own_files || echo '$(srcdir)/tests/samples/format-1.parts'` 2>fuzz.log || \
	    { tail -n 60 fuzz.log; exit 1; }; \
	  echo "$$target: `tail -n 1 fuzz.log`"; done

EXTRA_DIST += tests/fuzz/seeds tests/unit/random.h tests/unit/unit.h tests/harness tests/jobs tests/machines tests/programs tests/samples tests/standins

# Jobs are tested, and benchmarks run, against an installed copy.
stage = $(abs_builddir)/stage
harness_environment = TEST_PREFIX='$(stage)$(prefix)' TEST_LIBDIR='$(stage)$(libdir)' \
	TEST_SCRATCH='$(stage)/scratch' TEST_CC='$(CC)' TEST_FC='$(FC)' TEST_HDF5_FLAGS='$(HDF5_CFLAGS) $(HDF5_LIBS)' \
	TEST_SANITIZERS='$(filter -fsanitize%,$(CFLAGS))' \
	PYTHONPATH='$(abs_srcdir)/tests' PYTHONDONTWRITEBYTECODE=1

.PHONY: stage check-jobs interface
stage: all
	$(AM_V_GEN)rm -rf '$(stage)' && $(MAKE) -s install DESTDIR='$(stage)' >/dev/null 2>stage.log

check-jobs: stage
	@test -n '$(PYTHON)' || { echo 'The tests of whole jobs need Python with pytest and h5py.'; exit 1; }
	$(AM_V_at)$(harness_environment) $(PYTHON) -m pytest -q -rs -p no:cacheprovider '$(srcdir)/tests/jobs' $(PYTEST_FLAGS)

# Prints the list that is kept for each release in tests/samples.
interface: stage
	$(AM_V_at)$(harness_environment) $(PYTHON) -m harness.interface

check-local: check-units
	$(AM_V_at)parallel=`$(PYTHON) -c 'import xdist; print("-n 3")' 2>/dev/null`; \
	  $(MAKE) $(AM_MAKEFLAGS) check-jobs PYTEST_FLAGS="$$parallel -m light"
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) check-jobs PYTEST_FLAGS="-m 'not light'"

clean-local:
	rm -rf '$(stage)' stage.log fuzz.log fuzz.inputs
