EXTRA_DIST += bench/archive.py bench/background.py bench/call_costs.py bench/calls.c bench/fit_time.py bench/jobs.py \
	bench/lammps.py bench/launched_parts.py bench/marks.c bench/measure.h bench/read_meters.c \
	bench/regions.c bench/python_regions.py bench/run.py bench/showing.py bench/whole_machine.py

# BENCH=marks runs one of them, and BENCH=quick those of what measuring costs a job.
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
