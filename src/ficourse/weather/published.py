"""The published experiment, and its figures for Krems 2024.

They are from the "feature importance" demo of the Dictionary of Applied Machine Learning
(Jung, Olioumtsevits, Schnoor; dictionaryofml.org; CC BY 4.0).
"""

from typing import Any

import numpy as np
import pandas as pd

STATION, YEAR = "3805", 2024
KREMS = "Krems 2024"
FIGURES: dict[str, Any] = {
    "1 January": [9.6, 2.6, 988.3, 67.0, 4.0, 0.0],
    "rows": 364,
    "loss": 8.78,
    "label variance": 84.59,
    "largest weight": ["tlmax today", 8.60],
    "smallest weight": ["tlmin today", 0.02],
    "score of the largest": 147.21,
    "score of the smallest": 0.00,
    "top three scores within 0.1 of their weights": True,
}


def figures(weather: pd.DataFrame) -> dict[str, Any]:
    """The same figures for any record that starts on 1 January."""
    days = weather.assign(rr=weather["rr"].clip(lower=0)).to_numpy()
    X, y = np.hstack([days[1:-1], days[:-2]]), days[2:, 0]
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    weights = np.linalg.lstsq(Z, y - y.mean())[0]
    errors, rng = y - y.mean() - Z @ weights, np.random.default_rng(0)

    def permutation_score(weight: float, z: np.ndarray) -> float:
        shuffled_errors = np.array([errors + weight * (z - rng.permutation(z)) for _ in range(20)])
        return float(np.mean(shuffled_errors**2 - errors**2))

    scores = np.array([permutation_score(weight, z) for weight, z in zip(weights, Z.T, strict=True)])
    names = [f"{column} {day}" for day in ("today", "day before") for column in weather.columns]
    order = np.argsort(-abs(weights))
    first, last, top = order[0], order[-1], order[:3]

    def rounded(value: Any) -> float:
        return round(float(value), 2)

    weights_from_scores = np.sqrt(scores[top].clip(0) / 2)
    return {
        "1 January": days[0].tolist(),
        "rows": len(y),
        "loss": rounded(np.mean(errors**2)),
        "label variance": rounded(y.var()),
        "largest weight": [names[first], rounded(abs(weights[first]))],
        "smallest weight": [names[last], rounded(abs(weights[last]))],
        "score of the largest": rounded(scores[first]),
        "score of the smallest": rounded(scores[last]),
        "top three scores within 0.1 of their weights": bool(max(abs(weights_from_scores - abs(weights[top]))) <= 0.1),
    }


def differences(weather: pd.DataFrame) -> list[str]:
    return [
        f"{name} is {value} (published: {FIGURES[name]})"
        for name, value in figures(weather).items()
        if value != FIGURES[name]
    ]
