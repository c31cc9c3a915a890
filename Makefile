PYTHON ?= python3
# The newest Python that rollmill supports: a version for uv to fetch, or a path.
NEWEST_PYTHON ?= 3.15
# The commit that `make check-speed` compares with.
SPEED_BASE ?= 7becb22
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: run test test-newest lint check-install check-speed check-explorer bench fuzz alarms coverage fairness randomness setup

run: setup
	$(BIN)/rollmill run

test: setup
	$(BIN)/pytest -n 2 --dist loadfile

# What users' Python means differs between versions, so their games are tested on the newest too.
# These tests do not need phevaluator, which has no wheel there and is slow to build.
test-newest: $(UV)
	UV_PROJECT_ENVIRONMENT=.tools/newest UV_COMPILE_BYTECODE=0 $(UV) sync --quiet --locked \
		--python $(NEWEST_PYTHON) --no-install-package phevaluator
	.tools/newest/bin/pytest -n 2 --dist loadfile tests/compiler tests/solver tests/usercode \
		tests/games/own --ignore tests/games/own/decisions

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the wheel, and the last commit by its git URL, outside the checkout.
check-install: setup
	$(BIN)/pytest -m install

# Times this tree in turn with a release, so it judges on any CPU. CI machines are shared, hence the margin.
check-speed: setup
	$(BIN)/rollmill bench --time 0.2s --workers 1 --threshold 30% --against-commit $(SPEED_BASE)

# The explorer against a walk over all paths, and tables against code, on many more random games.
check-explorer: setup
	ROLLMILL_RANDOM_GAMES=400 $(BIN)/pytest tests/games/own/test_exploring.py tests/games/own/test_carried_totals.py \
		tests/games/own/test_tables.py -k random_games

bench: $(UV)
	$(UV) sync --quiet --locked --inexact --python $(PYTHON) --group peers
	$(BIN)/python benchmarks/side_by_side.py
	$(BIN)/python benchmarks/whole_game.py
	$(BIN)/python benchmarks/own_games.py
	$(BIN)/python benchmarks/first_drafts.py
	$(BIN)/python benchmarks/holdem_peers.py
	$(BIN)/python benchmarks/card_groups.py
	$(BIN)/python benchmarks/pools.py
	$(BIN)/python benchmarks/joint_questions.py
	$(BIN)/python benchmarks/logs.py
	$(BIN)/python benchmarks/closed_forms.py
	$(BIN)/python benchmarks/yahtzee_positions.py
	$(BIN)/python benchmarks/large_chains.py
	$(BIN)/python benchmarks/best_play.py
	$(BIN)/python benchmarks/long_run.py
	$(BIN)/python benchmarks/night.py
	$(BIN)/python benchmarks/first_run.py
	$(BIN)/python benchmarks/sweeps.py

coverage: setup
	ROLLMILL_SEEDS=2000 $(BIN)/pytest -qs tests/analysis/test_coverage.py

# Random programs, in Python, compiled and solved. Each takes about half a second of one core.
PROGRAMS ?= 20000
fuzz: setup
	$(BIN)/python tests/compiler/fuzzing.py --programs $(PROGRAMS)

alarms: setup
	$(BIN)/python benchmarks/alarms.py own
	$(BIN)/python benchmarks/alarms.py own-in-turn
	$(BIN)/python benchmarks/alarms.py all --reuse 5 --time 0.5s

fairness: setup
	$(BIN)/rollmill run benchmarks/fairness.toml

# Needs dieharder on the PATH.
randomness: setup
	$(BIN)/python benchmarks/randomness.py

setup: $(UV)
	$(UV) sync --quiet --locked --inexact --python $(PYTHON)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check uv
