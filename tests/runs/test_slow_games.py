import rollmill
from helpers import counts, write

SLOW = """import time

def play(chance):
    time.sleep(0.02)
    return chance.die()
"""


def test_a_time_limit_ends_a_slow_game_within_its_first_batch(here, monkeypatch):
    monkeypatch.setattr("rollmill.config.deadline._GRACE_SECONDS", 300)
    stopped = rollmill.run(write("slow.py", SLOW), time="1s", workers=1)
    trials = stopped.results.trials[0]
    assert 0 < trials < 4096
    assert counts(rollmill.run("slow.py", trials=trials, workers=1)) == counts(stopped)
