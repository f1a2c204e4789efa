"""Small example tables: a classic one from the literature, and two generated ones."""

import numpy as np

from roughkit.arrays import Array
from roughkit.data.table import Table
from roughkit.errors import check_count
from roughkit.execution import check_seed

_GOLF = "shhwn shhsn ohhwy rmhwy rcnwy rcnsn ocnsy smhwn scnwy rmnwy smnsy omhsy ohnwy rmhsn"
_GOLF_VALUES = {
    "outlook": ("sunny", "overcast", "rain"),
    "temperature": ("hot", "mild", "cool"),
    "humidity": ("high", "normal"),
    "wind": ("weak", "strong"),
    "play": ("yes", "no"),
}


def golf() -> Table:
    """Load Quinlan's weather table: 14 days, and whether to play golf on each.

    The attributes `outlook`, `temperature`, `humidity` and `wind` are nominal, and no value is
    missing. The decision `play` is 'yes' on 9 days and 'no' on 5. The table has two reducts:
    {outlook, temperature, wind} and {outlook, humidity, wind}.

    Returns:
        The decision table.

    See Also:
        `examples.clinic`: generates a larger table with numbers and missing values.
        `find_reduct`: finds a reduct of a table.

    References:
        J. R. Quinlan. Induction of decision trees. Machine Learning 1(1), 1986.

    Examples:
        >>> import roughkit as rk
        >>> golf = rk.examples.golf()
        >>> len(golf), golf.attributes, golf.target
        (14, ('outlook', 'temperature', 'humidity', 'wind'), 'play')
    """
    columns = {
        name: [next(word for word in words if word[0] == day[index]) for day in _GOLF.split()]
        for index, (name, words) in enumerate(_GOLF_VALUES.items())
    }
    return Table(columns, target="play")


def clinic(rows: int = 400, seed: int = 0) -> Table:
    """Generate a clinical decision table with numbers, categories and missing values.

    The data is generated, and describes no real patient. The decision `diagnosis` is 'diabetes' if
    `glucose` ≥ 7; otherwise 'hypothyroid' if `tsh` > 4.5 and `on_thyroxine` is 'no'; otherwise
    'healthy'. `hba1c` is a noisy linear function of `glucose`. The other attributes are
    independent of the decision, and `bmi` is computed from `weight` and `height`. Seven attributes
    lose between 0.5% and 30% of their values completely at random. From 20 rows up, `patient_id`
    is set aside as an identifier.

    Args:
        rows: The number of rows, at least 1.
        seed: The seed of the random numbers. The same arguments give the same table.

    Returns:
        The decision table.

    Raises:
        InputError: If `rows` is less than 1, or the seed is not a whole number from 0 to 2³² − 1.

    See Also:
        `examples.golf`: loads a small nominal table without missing values.
        `select_attributes`: selects the attributes that predict a decision.

    Examples:
        >>> import roughkit as rk
        >>> clinic = rk.examples.clinic()
        >>> len(clinic), len(clinic.attributes), list(clinic.set_aside)
        (400, 12, ['patient_id'])
        >>> {label: int(rows.sum()) for label, rows in clinic.classes().items()}
        {'diabetes': 104, 'healthy': 265, 'hypothyroid': 31}
    """
    check_count("rows", rows)
    check_seed(seed)
    random = np.random.RandomState(seed)  # its stream is the same in every version of NumPy

    def with_missing(values: Array, share: float) -> Array:
        return np.where(random.rand(rows) < share, np.array(None), values.astype(object))

    def pick(*words: str) -> Array:
        return random.choice(np.array(words, object), rows)

    glucose = random.lognormal(1.8, 0.22, rows).round(1)
    tsh = random.lognormal(0.9, 0.7, rows).round(2)
    on_thyroxine = pick("no", "no", "no", "yes")
    height, weight = random.normal(170, 9, rows).round(), random.normal(78, 13, rows).round(1)
    thyroid = np.where((tsh > 4.5) & (on_thyroxine == "no"), "hypothyroid", "healthy")
    columns = {
        "patient_id": np.arange(1001, 1001 + rows),
        "age": random.randint(18, 90, rows),
        "sex": pick("female", "male"),
        "height": with_missing(height, 0.05),
        "weight": with_missing(weight, 0.05),
        "bmi": with_missing((weight / (height / 100) ** 2).round(1), 0.1),
        "smoker": with_missing(pick("never", "former", "current"), 0.15),
        "systolic": with_missing(random.normal(128, 16, rows).round(), 0.08),
        "glucose": glucose,
        "hba1c": with_missing((2.2 + 0.58 * glucose + random.normal(0, 0.3, rows)).round(1), 0.3),
        "tsh": with_missing(tsh, 0.005),
        "on_thyroxine": on_thyroxine,
        "ward": pick("north", "south", "east"),
        "diagnosis": np.where(glucose >= 7, "diabetes", thyroid),
    }
    return Table(columns, target="diagnosis")


def loans(rows: int = 600, seed: int = 0) -> Table:
    """Generate a table of loan applicants with an ordered decision, for dominance.

    The data is generated, and describes no real person. The `rating` is 'poor', 'fair' or 'good'.
    It cuts a noisy sum that rises with `income` and with the ordinal `history`, and falls with
    `debt`. `age` is independent of it.

    Args:
        rows: The number of rows, at least 1.
        seed: The seed of the random numbers. The same arguments give the same table.

    Returns:
        The decision table, in which `history` and `rating` are ordinal.

    Raises:
        InputError: If `rows` is less than 1, or the seed is not a whole number from 0 to 2³² − 1.

    See Also:
        `examples.clinic`: generates a table whose classes have no order.
        `check_monotonicity`: finds the rows that contradict the directions of the attributes.

    Examples:
        >>> import roughkit as rk
        >>> loans = rk.examples.loans()
        >>> loans.attributes, list(loans.classes())
        (('income', 'debt', 'history', 'age'), ['poor', 'fair', 'good'])
    """
    check_count("rows", rows)
    check_seed(seed)
    random = np.random.RandomState(seed)
    orders = {"history": ["defaults", "late", "clean"], "rating": ["poor", "fair", "good"]}
    income, debt = random.lognormal(3.7, 0.4, rows).round(), random.gamma(3, 8, rows).round()
    history = random.choice(3, rows, p=[0.15, 0.3, 0.55])
    total = 3 * np.log(income / 40) - debt / 12 + history + random.normal(0, 0.35, rows)
    columns = {
        "income": income,
        "debt": debt,
        "history": np.take(orders["history"], history),
        "age": random.randint(21, 70, rows),
        "rating": np.take(orders["rating"], np.digitize(total, [-1.5, 0.3])),
    }
    return Table(columns, target="rating", ordinal=orders)
