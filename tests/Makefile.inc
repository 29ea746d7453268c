EXTRA_DIST += tests/harness tests/jobs tests/machines tests/programs tests/standins

# Jobs are tested, and benchmarks run, against an installed copy.
stage = $(abs_builddir)/stage
harness_environment = TEST_PREFIX='$(stage)$(prefix)' TEST_LIBDIR='$(stage)$(libdir)' \
	TEST_SCRATCH='$(stage)/scratch' TEST_CC='$(CC)' TEST_FC='$(FC)' TEST_HDF5_FLAGS='$(HDF5_CFLAGS) $(HDF5_LIBS)' \
	PYTHONPATH='$(abs_srcdir)/tests' PYTHONDONTWRITEBYTECODE=1

.PHONY: stage check-jobs
stage: all
	$(AM_V_GEN)rm -rf '$(stage)' && $(MAKE) -s install DESTDIR='$(stage)' >/dev/null 2>stage.log

check-jobs: stage
	@test -n '$(PYTHON)' || { echo 'The tests of whole jobs need Python with pytest and h5py.'; exit 1; }
	$(AM_V_at)$(harness_environment) $(PYTHON) -m pytest -q -rs -p no:cacheprovider '$(srcdir)/tests/jobs' $(PYTEST_FLAGS)

check-local: check-jobs

clean-local:
	rm -rf '$(stage)' stage.log
