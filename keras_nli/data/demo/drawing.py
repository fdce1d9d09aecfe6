"""Draws a demo scene, with each visible fact as a large area of its own colour."""

import random

from PIL import Image, ImageDraw

from keras_nli.data.demo.scene import Scene

SIZE = 128
_SUPERSAMPLING = 3
_HORIZON = 78

Colour = tuple[int, int, int]
Point = tuple[float, float]

_SKIES: dict[str, tuple[Colour, Colour]] = {
    "sunny": ((72, 160, 240), (124, 190, 250)),
    "rainy": ((130, 136, 148), (172, 178, 188)),
    "night": ((10, 14, 40), (34, 44, 96)),
    "sunset": ((232, 104, 104), (254, 176, 84)),
}
_GROUNDS: dict[str, Colour] = {
    "grass": (96, 172, 84),
    "snow": (242, 246, 252),
    "sand": (236, 210, 152),
}
_TENTS: dict[str, Colour] = {
    "red": (226, 48, 52),
    "yellow": (255, 224, 40),
    "purple": (150, 76, 214),
}
_SHIRTS: list[Colour] = [(24, 132, 140), (40, 84, 160), (236, 130, 170), (30, 96, 70)]
_SKINS: list[Colour] = [(244, 200, 168), (198, 140, 100), (124, 82, 58)]
_DARK: Colour = (52, 44, 58)


class _Canvas:
    """Takes coordinates in the finished picture, and draws at a larger scale for anti-aliasing."""

    def __init__(self) -> None:
        self.image = Image.new("RGB", (SIZE * _SUPERSAMPLING,) * 2)
        self._pen = ImageDraw.Draw(self.image)

    def oval(self, colour: Colour, x: float, y: float, across: float, down: float) -> None:
        self._pen.ellipse(_enlarged((x - across, y - down), (x + across, y + down)), colour)

    def shape(self, colour: Colour, *corners: Point) -> None:
        self._pen.polygon(_enlarged(*corners), colour)

    def line(self, colour: Colour, width: float, *points: Point) -> None:
        self._pen.line(_enlarged(*points), colour, round(width * _SUPERSAMPLING), joint="curve")


def draw(scene: Scene, rng: random.Random) -> Image.Image:
    canvas = _Canvas()
    _draw_sky(canvas, scene.facts["sky"], rng)
    ground = _GROUNDS[scene.facts["ground"]]
    _draw_ground(canvas, ground, rng)
    side = rng.choice((-1, 1))
    tent_x = SIZE / 2 + side * rng.uniform(18, 28)
    canvas.oval(_shaded(ground, 0.88), tent_x, 98, 37, 4)
    _draw_tent(canvas, _TENTS[scene.facts["tent"]], tent_x)
    for place in range(scene.people):
        x, y = SIZE / 2 - side * (50 - 17 * place + rng.uniform(-2, 2)), rng.uniform(110, 120)
        canvas.oval(_shaded(ground, 0.88), x, y, 7, 1.8)
        _draw_person(canvas, (x, y), rng)
    return canvas.image.reduce(_SUPERSAMPLING)


def _draw_sky(canvas: _Canvas, sky: str, rng: random.Random) -> None:
    (red, green, blue), low = _SKIES[sky]
    for row in range(0, _HORIZON + 8, 2):
        share = row / (_HORIZON + 8)
        colour = (
            round(red + (low[0] - red) * share),
            round(green + (low[1] - green) * share),
            round(blue + (low[2] - blue) * share),
        )
        canvas.line(colour, 3, (0, row), (SIZE, row))
    x, y = rng.uniform(14, 114), rng.uniform(13, 22)
    if sky == "sunny":
        canvas.oval((150, 204, 250), x, y, 11, 11)
        canvas.oval((255, 246, 176), x, y, 8, 8)
    elif sky == "sunset":
        canvas.oval((255, 226, 170), x, _HORIZON - 8, 13, 13)
    elif sky == "night":
        for _ in range(22):
            canvas.oval((226, 230, 250), rng.uniform(0, SIZE), rng.uniform(0, 62), 0.5, 0.5)
        canvas.oval((240, 238, 214), x, y, 6, 6)
    else:
        for _ in range(46):
            x, y = rng.uniform(0, SIZE), rng.uniform(14, _HORIZON)
            canvas.line((206, 216, 232), 0.6, (x, y), (x - 1.6, y + 5))
        for left in range(0, SIZE + 16, 16):
            canvas.oval((96, 102, 116), left, rng.uniform(0, 8), 15, rng.uniform(8, 12))


def _draw_ground(canvas: _Canvas, colour: Colour, rng: random.Random) -> None:
    canvas.oval(_shaded(colour, 0.92), rng.uniform(0, 40), _HORIZON + 12, 70, 19)
    canvas.oval(_shaded(colour, 0.96), rng.uniform(88, SIZE), _HORIZON + 12, 74, 17)
    canvas.oval(colour, SIZE / 2, SIZE, 190, SIZE - _HORIZON - 2)
    for _ in range(14):
        x, y = rng.uniform(0, SIZE), rng.uniform(_HORIZON + 10, SIZE)
        canvas.oval(_shaded(colour, 0.92), x, y, 2.4, 0.6)


def _draw_tent(canvas: _Canvas, colour: Colour, x: float) -> None:
    peak, eaves, foot, half = 38, 66, 98, 31
    canvas.line(_DARK, 1, (x, peak), (x, peak - 9))
    canvas.shape(colour, (x, peak - 9), (x + 8, peak - 6.5), (x, peak - 4))
    wall = [(x - half + 2, eaves), (x + half - 2, eaves), (x + half, foot), (x - half, foot)]
    canvas.shape(_shaded(colour, 0.9), *wall)
    canvas.shape(_shaded(colour, 0.42), (x, eaves + 9), (x + 8, foot), (x - 8, foot))
    panel = (half + 3) / 3
    for index in range(-3, 3):
        left, stripe = x + index * panel, _shaded(colour, 1 - 0.05 * (index % 2))
        canvas.oval(stripe, left + panel / 2, eaves, panel / 2, 4)
        canvas.shape(stripe, (x, peak), (left, eaves), (left + panel, eaves))


def _draw_person(canvas: _Canvas, feet: Point, rng: random.Random) -> None:
    x, y = feet
    shirt, skin = rng.choice(_SHIRTS), rng.choice(_SKINS)
    hands = rng.choice((-27, -20, -16, -11))  # The pose must not give away the activity.
    for side in (-1, 1):
        canvas.line(_DARK, 2.4, (x + side * 1.6, y - 11), (x + side * 2.4, y))
        canvas.line(shirt, 2, (x + side * 2.5, y - 19), (x + side * 7, y + hands))
        canvas.oval(skin, x + side * 7, y + hands, 1.3, 1.3)
    canvas.oval(shirt, x, y - 15, 4.2, 6.8)
    canvas.oval(_DARK, x, y - 26, 3.8, 3.7)
    canvas.oval(skin, x, y - 24.6, 3.3, 3.2)


def _shaded(colour: Colour, light: float) -> Colour:
    return round(colour[0] * light), round(colour[1] * light), round(colour[2] * light)


def _enlarged(*points: Point) -> list[Point]:
    return [(x * _SUPERSAMPLING, y * _SUPERSAMPLING) for x, y in points]
