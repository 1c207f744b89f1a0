# Each target sets up what it needs, inside this folder. Only Python and make must be installed.
UV := .tools/uv/bin/uv
BIN := .venv/bin
INSTALL := $(UV) pip install --python .venv --constraint requirements.txt --editable

.PHONY: demo test lint broker soak bench pins

demo: .venv/demo-installed
	$(BIN)/unshill demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(PYTEST_FLAGS)

lint: .venv/all-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

broker: .venv/all-installed
	$(BIN)/python -m tests.support.kafka_broker

soak: .venv/all-installed
	$(BIN)/python -m tests.soak $(SOAK_FLAGS)

bench: .venv/all-installed .tools/peers/installed
	$(BIN)/python -m benchmarks.speed $(BENCH_FLAGS)

pins: $(UV)
	$(UV) pip compile --quiet --upgrade --universal --python-version 3.14 --all-extras --group dev \
		--no-header --no-annotate --output-file requirements.txt pyproject.toml

$(UV):
	python3 -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv

# uv finds or fetches the Python that .python-version names.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --clear .venv

.venv/demo-installed: .venv/pyvenv.cfg pyproject.toml requirements.txt | $(UV)
	$(INSTALL) '.[demo]'
	touch $@

.venv/all-installed: .venv/pyvenv.cfg pyproject.toml requirements.txt | $(UV)
	$(INSTALL) '.[demo,aws]' --group dev
	touch $@

# The benchmark's peers have their own environment, so that their pins cannot change ours.
.tools/peers/installed: benchmarks/speed/peers.txt pyproject.toml | $(UV)
	$(UV) venv --clear .tools/peers
	$(UV) pip install --python .tools/peers --requirement $<
	$(UV) pip install --python .tools/peers --no-deps --editable .
	touch $@
