# Each target sets up what it needs in a virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
DATA ?= ../shared/data
BENCHMARKS ?= speed accuracy mix claims calibration decisions drift few_labels formats dense linear estimators \
	mail server server_mail report tables scale
LOWEST = build/lowest
# Most installed modules are never imported, so Python compiles the rest on first use, and must be free to keep them.
INSTALL = -m pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest test-wheel lint wheel benchmarks clean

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

# The tests left out drive other programs (Postfix, Dovecot, Chromium, mypy), whatever the versions of our dependencies.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/python -m pytest --numprocesses auto \
		-k 'not (test_recipes.py or chromium or printed_page or mypy)'

test-wheel: wheel $(VENV)/.installed-test
	$(BIN)/python -m pytest --numprocesses auto .ci/test_wheel.py

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel: | $(BIN)/python
	rm -rf build/lib dist
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

benchmarks: $(VENV)/.installed-test $(VENV)/.installed-peers
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py --data $(DATA) || exit; done

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg pyproject.toml | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-test: setup.cfg pyproject.toml | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable '.[test]'
	@touch $@ $(VENV)/.installed

# Each `name>=version` above the `test` extra in setup.cfg becomes the pin `name==version`.
$(LOWEST)/.installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -n -e '/^test =/q' -e '/^ /s/>=/==/p' setup.cfg > $(LOWEST)/pins.txt
	$(LOWEST)/bin/python $(INSTALL) --only-binary :all: --requirement $(LOWEST)/pins.txt --editable '.[test]'
	@touch $@

$(VENV)/.installed-peers: benchmarks/requirements.txt | $(BIN)/python
	.ci/install-programs bogofilter fasttext redis-server rspamd spamc
	$(BIN)/python $(INSTALL) --requirement $<
	@touch $@
