EXTRA_DIST += bench/calls.c bench/fit_time.py bench/launched_parts.py bench/marks.c bench/measure.h bench/regions.c \
	bench/run.py bench/showing.py bench/whole_machine.py

# BENCH=marks runs one of them.
.PHONY: bench
bench: stage
	$(AM_V_at)$(harness_environment) $(PYTHON) '$(srcdir)/bench/run.py' $(BENCH)

# The fit's errors and intervals on simulated runs. FAMILIES="40 wait" takes 40 seeds of the families with that word.
EXTRA_PROGRAMS += bench/fit_families
bench_fit_families_SOURCES = bench/fit_families.c $(loop_sources)
bench_fit_families_LDADD = $(own_libraries) $(analysis_libraries)

.PHONY: bench-fit
bench-fit: bench/fit_families$(EXEEXT)
	@./bench/fit_families $(FAMILIES)
