"""Where panels go: each in the highest free place, and as tall as its content while room lasts."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

LOOK_BACK = 10
"""How many lines above an earlier panel a later one may go, to fill a gap."""


class Need(NamedTuple):
    span: int
    """In columns."""
    least: int
    """The lines that it gets even if others are then out of sight."""
    most: int
    """The lines that would show all of it."""


class Box(NamedTuple):
    column: int
    span: int
    top: int
    height: int

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def overlaps(self, other: "Box") -> bool:
        return (
            self.top < other.bottom
            and other.top < self.bottom
            and self.column < other.column + other.span
            and other.column < self.column + self.span
        )


Boxes = dict[int, Box]
"""By the number of their panel."""


def placed(needs: Mapping[int, Need], columns: int, held: Boxes) -> Boxes:
    """A box for each panel at its least height, around the `held` ones, which stay where they are."""
    boxes, ceiling = dict(held), 0
    for number, need in needs.items():
        if number not in boxes:
            near = [box for box in boxes.values() if box.bottom >= ceiling]
            boxes[number] = _highest_place(need, columns, near, ceiling)
            ceiling = max(ceiling, boxes[number].top - LOOK_BACK)
    return boxes


def grown(boxes: Boxes, needs: Mapping[int, Need], height: int, held: Collection[int]) -> Boxes:
    """The boxes with the spare room given to those with more to show, a line to each in turn."""
    has_room, growing = bottom(boxes) <= height, list(needs)
    limit = max(height, bottom(boxes))
    while growing := [number for number in growing if boxes[number].height < needs[number].most]:
        for number in list(growing):
            taller = _with_another_line(boxes, number)
            # With no room to spare, a panel only grows into a gap.
            still = held if has_room else boxes
            if bottom(taller) <= limit and all(taller[one].top == boxes[one].top for one in still):
                boxes = taller
            else:
                growing.remove(number)
    return boxes


def bottom(boxes: Boxes) -> int:
    return max((box.bottom for box in boxes.values()), default=0)


def _highest_place(need: Need, columns: int, taken: Collection[Box], ceiling: int) -> Box:
    span = min(need.span, columns)
    places = (
        Box(column, span, top, need.least)
        for top in sorted({ceiling, *(box.bottom for box in taken)})
        for column in range(0, columns - span + 1, span)
    )
    return next(place for place in places if not any(map(place.overlaps, taken)))


def _with_another_line(boxes: Boxes, growing: int) -> Boxes:
    """The boxes with one a line taller, and those below it pushed down."""
    floors: dict[int, int] = {}
    moved = {}
    for number, box in sorted(boxes.items(), key=lambda item: item[1].top):
        columns = range(box.column, box.column + box.span)
        top = max(box.top, *(floors.get(column, 0) for column in columns))
        height = box.height + 1 if number == growing else box.height
        moved[number] = Box(box.column, box.span, top, height)
        floors.update(dict.fromkeys(columns, top + height))
    return moved
