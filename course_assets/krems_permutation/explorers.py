"""Two things to play with. They use today's values only, so they work before any exercise is done."""

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression

from ..drawing import Picture, bars, explore
from . import figures
from .forecast import COLUMNS, Record, least_squares


def _today_and_tomorrow(record: Record) -> tuple[pd.DataFrame, np.ndarray]:
    return record.weather.iloc[1:-1], record.weather["tlmax"].to_numpy()[2:]


def shuffled_forecast(record: Record, feature: str, seed: int) -> Picture:
    today, tomorrow = _today_and_tomorrow(record)
    predict = least_squares(today, tomorrow)
    seen = today
    if feature in today:
        seen = today.assign(**{feature: today[feature].sample(frac=1, random_state=seed).to_numpy()})
    before, after = (np.var(tomorrow - predict(table)) for table in (today, seen))
    title = f"Shuffling {feature}: the year's loss goes from {before:.2f} to {after:.2f}"
    return figures.forecast(record, figures.june(record, tomorrow, predict(seen)), title)


def twin_scores(record: Record, second_thermometer: bool, reading_error: float) -> Picture:
    today, tomorrow = _today_and_tomorrow(record)
    errors = np.random.default_rng(0).normal(0, reading_error, (2, len(today)))
    # Without the minimum, which is half a twin already.
    table = today.drop(columns="tlmin").assign(tlmax=today["tlmax"] + errors[0])
    if second_thermometer:
        table["tlmax twin"] = today["tlmax"] + errors[1]
    model = LinearRegression().fit(table.to_numpy(), tomorrow)
    result = permutation_importance(model, table.to_numpy(), tomorrow, scoring="neg_mean_squared_error", random_state=0)
    scores = pd.Series(result.importances_mean, table.columns)
    picture = bars(scores, f"Permutation scores: {record.name}", "Rise in mean squared error (°C²)")
    # A fixed scale, so that the bars are seen to shrink.
    picture.figure.axes[0].set_xlim(right=max(2.2 * np.var(tomorrow), 1.05 * scores.max()))
    return picture


def shuffle_one_feature(record: Record) -> None:
    explore(
        lambda feature, seed: shuffled_forecast(record, feature, seed),
        feature=["nothing", *COLUMNS],
        seed=(0, 9),
    )


def add_a_twin(record: Record) -> None:
    explore(
        lambda second_thermometer, reading_error: twin_scores(record, second_thermometer, reading_error),
        second_thermometer=False,
        reading_error=(0.0, 3.0, 0.25),
    )
