"""The lesson's tables and figures."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import DateFormatter

from ..drawing import BLUE, ORANGE, Picture, bars, canvas
from .forecast import Record


def june(record: Record, actual: Any, predicted: Any) -> pd.DataFrame:
    """Actual and predicted maxima, by the day forecast: for June, or the last 30 days if there is no June."""
    table = pd.DataFrame({"actual": actual, "predicted": predicted}, index=record.weather.index[2:])
    in_june = table[table.index.month == 6]
    return in_june.head(30) if len(in_june) >= 30 else table.tail(30)


def forecast(record: Record, table: pd.DataFrame, title: str = "Forecast and outcome") -> Picture:
    figure, axes = canvas(f"{title}\n{record.name}", height=3.6)
    days = table.index.to_numpy()
    axes.plot(days, table["actual"].to_numpy(), "o-", color=BLUE, markersize=4, label="actual")
    axes.plot(days, table["predicted"].to_numpy(), "s--", color=ORANGE, markersize=4, label="predicted")
    axes.set_xticks(days[::7])
    axes.xaxis.set_major_formatter(DateFormatter("%d %b"))
    axes.set(xlabel="Day forecast", ylabel="Maximum temperature (°C)")
    figure.legend(loc="upper right", frameon=False)
    error = (table["actual"] - table["predicted"]).abs().mean()
    return Picture(figure, f"Line chart: {title}, {record.name}. On average the lines are {error:.1f} °C apart.")


def two_scores(record: Record, scores: pd.DataFrame) -> Picture:
    table = pd.DataFrame(
        {
            "|weight|": scores["weight"].abs(),
            "√(permutation score / 2)": np.sqrt(scores["permutation"].clip(lower=0) / 2),
        }
    )
    return bars(table, f"Two scores: {record.name}", "°C of forecast per standard deviation of the feature")


def alone_or_dropped(record: Record, table: pd.DataFrame) -> Picture:
    title = f"Two questions: {record.name}"
    return bars(np.sqrt(table.clip(lower=0)), title, "Square root of the change in mean squared error (°C)")
