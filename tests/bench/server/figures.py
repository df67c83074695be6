"""Prints a figure beside its target."""


def print_figure(
    name: str,
    value: float | None,
    at_most: float | None = None,
    at_least: float | None = None,
    aim: float | None = None,
) -> None:
    """An aim is a further bound on the same side as the target, or else an upper one."""
    if value is None:
        print(f"  {name:36}{'not measured':>13}")
        return
    verdict = ""
    if at_most is not None:
        verdict = f"at most {at_most:<8g}{'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"at least {at_least:<7g}{'met' if value >= at_least else 'MISSED'}"
    if aim is not None:
        reached = value <= aim if at_least is None else value >= aim
        verdict = f"{verdict:25}aim {aim:<6g}{'met' if reached else 'missed'}"
    print(f"  {name:36}{value:13,.3f}   {verdict}".rstrip(), flush=True)
