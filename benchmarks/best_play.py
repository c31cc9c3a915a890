"""Best play: Pig alone beside Storm, Pig for two, and the speed of playing a solved strategy.

Times are CPU seconds on one core, with the kernels loaded. `stormpy` is in the group `peers`.
"""

import resource
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rollmill.config.plans import read_plan
from rollmill.games.own.decisions import solving

GOAL = 1000
# Storm's model counts the turns after the first.
PRISM = f"""mdp
module pig
  s:[0..{GOAL}] init 0; t:[0..{GOAL + 5}] init 0; e:[0..1] init 0;
  [roll] e=0 & s+t<{GOAL} -> 1/6:(t'=0)&(e'=1) {"".join(f" + 1/6:(t'=t+{d})" for d in range(2, 7))};
  [hold] e=0 & t>0 -> (s'=min({GOAL},s+t))&(t'=0)&(e'=1);
  [next] e=1 & s<{GOAL} -> (e'=0);
  [end]  e=1 & s={GOAL} -> true;
endmodule
rewards "turns" e=1 & s<{GOAL} : 1; endrewards
"""


def hold_at_20(chance: Any, goal: int = 100) -> dict[str, int]:
    score = turns = 0
    while score < goal:
        turns, total = turns + 1, 0
        while score + total < goal:
            die = chance.die()
            if die == 1:
                total = 0
                break
            total += die
            if total >= 20:
                break
        score += total
    return {"turns": turns}


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def setup_of(game: Any, **settings: Any) -> Any:
    return read_plan(game, {}, settings, to_play=False).entry_setups[0]


def solved(game: str, goal: int, **aim: str) -> tuple[float, float]:
    """Return the value and the time to build and solve the game, whatever the cache holds."""
    setup = setup_of(game, goal=2, **aim)
    program = setup_of(game, goal=goal)._program
    program = replace(program, strategies=setup._strategies)
    found, seconds = timed(lambda: solving.best_moves(program, setup._objective, setup.allowance))
    return found[0].value, seconds


def by_storm(is_sound: bool) -> tuple[float, float]:
    import stormpy

    def solve() -> float:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "pig.nm").write_text(PRISM)
            program = stormpy.parse_prism_program(str(Path(folder, "pig.nm")))
        (goal,) = stormpy.parse_properties(f"Rmin=? [F e=1 & s={GOAL}]", program)
        model, settings = stormpy.build_model(program, [goal]), stormpy.Environment()
        settings.solver().force_soundness = is_sound
        found = stormpy.model_checking(model, goal, environment=settings)
        return float(found.get_value(model.initial_states[0])) + 1

    return timed(solve)


def trials_a_second(setup: Any) -> float:
    setup.compile()
    setup.reach_full_speed()
    return 10**6 / timed(lambda: setup.play(setup.stream(0, "0", 0, 0), 10**6))[1]


def main() -> None:
    solved("pig", 150, minimize="turns")
    rows = {"Pig for two to 100, rollmill": solved("pig-for-two", 100, maximize="first_wins")}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    rows |= {
        f"Pig to {GOAL:,}, rollmill, proved": solved("pig", GOAL, minimize="turns"),
        f"Pig to {GOAL:,}, Storm, to 1e-6": by_storm(is_sound=False),
        f"Pig to {GOAL:,}, Storm, proved to 1e-6": by_storm(is_sound=True),
    }
    for name, (value, seconds) in rows.items():
        print(f"{name:38}{value:16.10f}{seconds:8.2f} s")
    print(f"Pig for two took {peak:,.0f} MB at the most.")
    by_rule, by_table = map(
        trials_a_second, (setup_of(hold_at_20), setup_of("pig", minimize="turns"))
    )
    print(f"Pig to 100: {by_rule:,.0f} trials a second by a rule in the code,")
    print(f"and {by_table:,.0f} by the solved strategy ({by_table / by_rule:.0%}).")


if __name__ == "__main__":
    main()
