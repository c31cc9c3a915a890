import numpy as np


def play(spot=100.0, strike=105.0, rate=0.03, vol=0.2, steps=52):
    dt = 1 / steps
    shocks = np.random.standard_normal(steps)
    log_returns = (rate - 0.5 * vol**2) * dt + vol * np.sqrt(dt) * shocks
    prices = spot * np.exp(np.concatenate(([0.0], log_returns.cumsum())))
    drawdown = (1 - prices / np.maximum.accumulate(prices)).max()
    return {
        "payoff": np.exp(-rate) * max(prices.mean() - strike, 0),
        "drawdown": round(float(drawdown), 3),
        "low": np.percentile(prices, 5),
    }
