# Each target sets up what it needs in a virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
DATA ?= ../shared/data
BENCHMARKS ?= speed accuracy claims calibration decisions drift few_labels formats dense linear estimators mail server \
	server_mail report tables scale

.PHONY: demo test lint wheel benchmarks clean

demo: $(VENV)/.installed
	@mkdir -p build
	$(BIN)/textnb train corpora/news/train.csv -o build/news.tnb
	@echo
	printf '%s\n' "The minister defends the budget in parliament" "A software update doubles battery life" \
		| $(BIN)/textnb classify -m build/news.tnb --format table --explain --top 3
	@echo
	$(BIN)/textnb report -m build/news.tnb corpora/news/test.csv

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest --numprocesses auto

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Build the wheel, and use it outside the checkout with no extra.
wheel: | $(BIN)/python
	rm -rf build/lib build/trial dist
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .
	$(PYTHON) -m venv build/trial
	build/trial/bin/python -m pip install --quiet dist/*.whl
	cd build/trial && bin/textnb report $(CURDIR)/corpora/news/train.csv --html report.html >/dev/null

benchmarks: $(VENV)/.installed-test $(VENV)/.installed-peers
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py --data $(DATA) || exit; done

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-test: setup.cfg pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-peers: benchmarks/requirements.txt | $(BIN)/python
	.ci/install-programs fasttext bogofilter spamc
	$(BIN)/python -m pip install --quiet --requirement $<
	@touch $@
