"""Prints results as the docs show them."""


def print_table(header: list[str], rows: list[list[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|")
    print(flush=True)
