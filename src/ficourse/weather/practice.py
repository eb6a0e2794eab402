"""Simulated weather for courses that cannot reach the archive. It stands for no real place or year.

Each day's six departures from the season are drawn from those of the day before, plus chance (a first-order vector
autoregression). The constants are summary statistics of Vienna, Hohe Warte, 2023, so that the result behaves like
weather. Nothing here is fitted to Krems or to a published figure.
Statistics computed from: GeoSphere Austria - https://data.hub.geosphere.at (CC BY 4.0).
"""

from statistics import NormalDist

import numpy as np
import pandas as pd

# Correlations of the departures, in the order tlmax, tlmin, p_mittel, rf_mittel, so_h, rr.
WITHIN_A_DAY = np.array(
    [
        [1.00, 0.61, -0.01, -0.47, 0.44, -0.24],
        [0.61, 1.00, -0.15, -0.10, -0.14, 0.04],
        [-0.01, -0.15, 1.00, -0.24, 0.31, -0.41],
        [-0.47, -0.10, -0.24, 1.00, -0.58, 0.53],
        [0.44, -0.14, 0.31, -0.58, 1.00, -0.52],
        [-0.24, 0.04, -0.41, 0.53, -0.52, 1.00],
    ]
)
# A row is one of today's departures, and a column one of the day before.
WITH_THE_DAY_BEFORE = np.array(
    [
        [0.75, 0.39, 0.17, -0.35, 0.38, -0.34],
        [0.68, 0.64, -0.12, -0.10, 0.02, -0.01],
        [-0.07, -0.08, 0.77, -0.12, 0.13, -0.23],
        [-0.26, -0.05, -0.17, 0.40, -0.28, 0.31],
        [0.20, -0.04, 0.34, -0.28, 0.32, -0.36],
        [-0.06, 0.03, -0.30, 0.12, -0.13, 0.24],
    ]
)
SHARE_OF_WET_DAYS = 0.42
DRY_DAY_CODE = -1.0


def simulate(seed: int = 0) -> pd.DataFrame:
    days = pd.date_range("2001-01-01", "2001-12-31", name="date")
    maximum, minimum, pressure, humidity, sunshine, rain = _departures(len(days), np.random.default_rng(seed)).T

    def season(mean: float, swing: float, peak_day: int) -> np.ndarray:
        return mean + swing * np.cos(2 * np.pi * (days.day_of_year.to_numpy() - peak_day) / 365)

    tlmax = season(17.4, 11.3, 206) + season(4.3, 0.4, 356) * maximum
    tlmin = season(8.7, 8.5, 208) + season(3.2, 0.9, 26) * minimum
    share_of_sun = (season(0.46, 0.2, 207) + 0.4 * sunshine).clip(0, 1)
    wetness = rain - NormalDist().inv_cdf(1 - SHARE_OF_WET_DAYS)
    weather = {
        "tlmax": tlmax,
        "tlmin": np.minimum(tlmin, tlmax - 1),
        "p_mittel": season(990.9, 1.6, 96) + season(7.6, 4.0, 356) * pressure,
        "rf_mittel": (season(66.3, 9.1, 349) + season(12.1, 2.5, 120) * humidity).clip(25, 100).round(),
        "so_h": season(11.2, 3.5, 172) * share_of_sun,
        "rr": np.where(wetness > 0, 6 * wetness**2, DRY_DAY_CODE),
    }
    # Adding zero turns -0.0 into 0.0.
    return pd.DataFrame(weather, days).round(1) + 0.0


def _departures(days: int, rng: np.random.Generator) -> np.ndarray:
    """One row for each day, in standard deviations, with both tables of correlations."""
    carried_over = WITH_THE_DAY_BEFORE @ np.linalg.inv(WITHIN_A_DAY)
    chance = np.linalg.cholesky(WITHIN_A_DAY - carried_over @ WITH_THE_DAY_BEFORE.T)
    rows = [np.linalg.cholesky(WITHIN_A_DAY) @ rng.normal(size=6)]
    while len(rows) < days:
        rows.append(carried_over @ rows[-1] + chance @ rng.normal(size=6))
    return np.array(rows)
