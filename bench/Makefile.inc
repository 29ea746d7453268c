EXTRA_DIST += bench/calls.c bench/launched_parts.py bench/marks.c bench/measure.h bench/regions.c bench/run.py bench/showing.py \
	bench/whole_machine.py

# BENCH=marks runs one of them.
.PHONY: bench
bench: stage
	$(AM_V_at)$(harness_environment) $(PYTHON) '$(srcdir)/bench/run.py' $(BENCH)
