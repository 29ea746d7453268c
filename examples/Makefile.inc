examplesdir = $(docdir)/examples
dist_examples_DATA = examples/choose.c examples/heat.c examples/md.f90 examples/stars.c examples/job.slurm \
	examples/sweep.slurm examples/run.ipynb examples/CMakeLists.txt

noinst_PROGRAMS += examples/choose examples/heat examples/stars
examples_choose_LDADD = libpmmpi.la
examples_heat_LDADD = libpmmpi.la
examples_stars_LDADD = -lm

if HAVE_FORTRAN
noinst_PROGRAMS += examples/md
examples_md_SOURCES = examples/md.f90
examples_md_LDADD = libpmmpi.la
examples/md.$(OBJEXT): libpmmpi.la
endif
