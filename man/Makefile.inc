EXTRA_DIST += man/from-help.awk

# The pages are made by running the command.
if HAVE_JANSSON
if !CROSS_COMPILING
nodist_man1_MANS = pm-mpi.1 pm-mpi-sensors.1 pm-mpi-run.1 pm-mpi-report.1 pm-mpi-compare.1 pm-mpi-history.1 \
	pm-mpi-export.1 pm-mpi-calibrate.1 pm-mpi-tune.1 pm-mpi-usage.1
CLEANFILES += $(nodist_man1_MANS)

# Where the command can't run on the machine that builds it, the pages are empty.
$(nodist_man1_MANS): pm-mpi$(EXEEXT) man/from-help.awk
	$(AM_V_GEN)name=`basename $@ .1`; command=`echo $$name | cut -s -d- -f3`; \
	  summary=`./pm-mpi --help | sed -n "s/^  $${command:-none}  *//p"`; \
	  ./pm-mpi $$command --help | $(AWK) -v name=$$name -v summary="$${summary:-say what an MPI job cost in energy}" \
	    -f '$(srcdir)/man/from-help.awk' >$@
endif
endif
