import numpy as np

rng = np.random.default_rng()
SEATS = np.array([3, 5, 8, 10, 12, 20, 29])
LEAD = np.array([0.10, -0.04, 0.01, -0.02, 0.03, -0.01, 0.005])


def play(polls=4):
    national = rng.normal(0, 0.02)
    results = LEAD + national + rng.normal(0, 0.03, size=(polls, len(SEATS)))
    margin = results.mean(axis=0)
    won = margin > 0
    seats = SEATS[won].sum()
    closest = np.argmin(np.abs(margin))
    voters = np.bincount(rng.integers(0, 3, size=25), minlength=3)
    return {
        "win": seats > SEATS.sum() / 2,
        "seats": int(won @ SEATS),
        "closest": closest,
        "spread": np.linalg.norm(margin),
        "tied": len(np.unique(voters)) < 3,
    }
