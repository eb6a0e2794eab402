"""Simulated weather for courses that cannot reach the archive. It stands for no real place or year."""

import numpy as np
import pandas as pd


def simulate() -> pd.DataFrame:
    """A year with seasons, and three slow random drifts: warmth, pressure and cloud."""
    rng = np.random.default_rng(1)
    days = pd.date_range("2001-01-01", "2001-12-31", name="date")
    summer = -np.cos(2 * np.pi * (days.day_of_year.to_numpy() - 15) / 365)

    def drift(persistence: float) -> np.ndarray:
        values = rng.normal(size=len(days))
        for day in range(1, len(days)):
            values[day] = persistence * values[day - 1] + np.sqrt(1 - persistence**2) * values[day]
        return values

    warmth, pressure = drift(0.8), drift(0.75)
    cloud = 1 / (1 + np.exp(pressure - 1.3 * drift(0.3)))
    mean = 10 + 10 * summer + 3 * warmth
    half_range = 1.5 + (4 + 1.5 * summer) * (1 - cloud) + rng.gamma(2, 0.4, len(days))
    wet = rng.random(len(days)) < 0.9 * cloud**2
    weather = {
        "tlmax": mean + half_range,
        "tlmin": mean - half_range,
        "p_mittel": 990 + (6 - 2 * summer) * pressure,
        "rf_mittel": (58 + 30 * cloud - 7 * summer + rng.normal(0, 5, len(days))).clip(25, 100).round(),
        "so_h": ((11 + 4 * summer) * (1 - cloud) + rng.normal(0, 1, len(days))).clip(0),
        "rr": np.where(wet, rng.exponential(4 + 1.5 * summer), -1),
    }
    return pd.DataFrame(weather, days).round(1) + 0.0
