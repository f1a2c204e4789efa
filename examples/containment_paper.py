"""The tables and experiments of the paper on variable J-containment neighborhoods.

    python examples/containment_paper.py [--format latex] [FILE ... --target class]

It prints what Tables 1 to 8 held, from the paper's Example 1. On each incomplete table that it is
given, it runs Examples 5 and 6 under the paper's own model, in both compositions.
"""

import argparse

import roughkit as rk

SUCCESSORS = {1: [1, 2, 3], 2: [3, 4, 5], 3: [3, 5], 4: [3, 4], 5: []}
EXAMPLE_5 = [("E1", 1), ("N1", 1), ("V1", 0.75), ("V1", 0.8), ("C1", 1)]


def print_tables(form: str) -> None:
    """Tables 1 to 5 hold the neighborhoods, and 6 to 8 the three types of approximation."""
    relation = rk.Relation.from_predicate(lambda x, y: y in SUCCESSORS[x], SUCCESSORS)
    spaces = {
        k: [relation.neighborhoods(f"{k}{j}", beta=0.6) for j in range(1, 9)] for k in "NEPCV"
    }
    tables = {f"{kind} neighborhoods": rk.neighborhood_table(own) for kind, own in spaces.items()}
    for kind in (1, 2, 3):
        tables[f"approximations of type {kind}"] = rk.approximation_table(spaces["V"], type=kind)
    for number, (title, table) in enumerate(tables.items(), 1):
        if form == "latex":
            print(table.to_latex(title[0].upper() + title[1:], f"tab:{number}"), end="\n\n")
        else:
            print(f"Table {number}: {title}\n\n{getattr(table, f'to_{form}')()}\n")


def print_experiments(table: rk.Table, model: rk.Model) -> None:
    """Example 5 is the accuracy of each class; Example 6, dependency and reducts."""
    for name, beta in EXAMPLE_5:
        space = rk.granulate(table, model=model.replace(neighborhood=name, beta=beta))
        accuracies = {k: space.approximate(rows).accuracy for k, rows in table.classes().items()}
        label = f"{name}({beta})" if name == "V1" else name
        print(f"accuracy under {label}:", ", ".join(f"{k} {v:.3f}" for k, v in accuracies.items()))
    print(f"\n{rk.compare_models(table, model, preserve='dependency')}\n")


def main() -> None:
    """Print the tables, then the experiments on each file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--target", help="the decision, if the files declare none")
    parser.add_argument("--format", choices=["text", "markdown", "latex"], default="text")
    arguments = parser.parse_args()
    print_tables(arguments.format)
    for path in arguments.files:
        try:
            table = rk.read_table(path, target=arguments.target)
            for joint in (False, True):
                print(f"{path}, {'joint' if joint else 'per attribute'}\n")
                print_experiments(table, rk.Model(missing="any", delta=0.5, joint=joint))
        except rk.InputError as error:
            parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
