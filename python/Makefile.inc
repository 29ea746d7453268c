EXTRA_DIST += python/pyproject.toml python/wheel_backend.py

# The module loads the shared library, which it finds from its own place.
if HAVE_SHARED
pythonmoduledir = $(libdir)/$(PYTHON_FOLDER)/pm_mpi
dist_pythonmodule_DATA = python/pm_mpi/__init__.py python/pm_mpi/_files.py python/pm_mpi/_installation.py \
	python/pm_mpi/_library.py python/pm_mpi/_regions.py python/pm_mpi/_runs.py python/pm_mpi/py.typed
endif
