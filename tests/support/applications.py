"""Made-up loan applications, with noise, and with enough columns that no row repeats by chance."""

import numpy as np
import pandas as pd


def applications(count, seed, rare=False):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": random.integers(18, 80, count),
            "income": random.lognormal(10.5, 0.5, count) // 100 * 100,
            "debt": random.integers(0, 80, count),
            "channel": random.choice(["web", "phone", "agent", "app"], count),
            "sex": random.choice(["f", "m"], count),
            "stress": random.normal(size=count).round(2),
        }
    )
    risk = 0.8 * (rows.debt > 50) + 0.01 * rows.debt + (rows.age < 32) + 0.4 * rows.stress
    risk += 0.6 * (rows.channel == "app") + 0.5 * (rows.sex == "m") - np.log(rows.income / 36000)
    if rare:
        return rows.assign(y=np.where(random.logistic(size=count) < risk - 4, "yes", "no"))
    risk += random.normal(0, 0.5, count)
    return rows.assign(y=np.select([risk > 2.3, risk > 1.2], ["decline", "refer"], "approve"))


def saved(rows, name):
    rows.to_csv(name, index=False)
    return name
