"""Sentence templates for the demo's premises and hypotheses, in English and in Chinese."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    """Sentence templates for each topic, and the words that fill them.

    Attributes:
        people: The phrases for a group, keyed by its size.
        premises: Premise templates, keyed by the topic that they leave out.
        words: The word for each fact, where it differs from the fact's name.
        claims: Hypothesis templates, keyed by topic, or by fact where none fits the whole topic.
    """

    people: dict[int, tuple[str, ...]]
    premises: dict[str, tuple[str, ...]]
    words: dict[str, str]
    claims: dict[str, tuple[str, ...]]


ENGLISH = Wording(
    people={2: ("Two people", "Two adults"), 3: ("Three people", "Some people")},
    premises={
        "day": (
            "{people} are {activity} at a {place}.",
            "{people} at a {place} are {activity} together.",
        ),
        "place": ("{people} are {activity} on {day}.", "{people} are {activity} this {day}."),
        "activity": ("{people} are at a {place} on {day}.", "{people} visit a {place} on {day}."),
    },
    words={},
    claims={
        "sunny": ("It is sunny.", "The day is sunny.", "The people are out on a sunny day."),
        "rainy": ("It is raining.", "It is raining on the tent.", "The people are in the rain."),
        "night": ("It is night.", "It is late at night.", "The people are out at night."),
        "sunset": ("It is sunset.", "There is a sunset.", "The people are out at sunset."),
        "ground": ("There is {} on the ground.", "The people are on {}.", "The tent is on {}."),
        "tent": ("The tent is {}.", "There is a {} tent.", "The people are near a {} tent."),
        "activity": ("The people are {}.", "They are {}.", "Some people are {} outside."),
        "place": ("The people are at a {}.", "They are at a {}.", "This is a {}."),
        "day": ("It is {}.", "Today is {}.", "The people are out on {}."),
    },
)

CHINESE = Wording(
    people={2: ("两个人", "这两位"), 3: ("三个人", "几个人")},
    premises={
        "day": ("{people}在{place}{activity}", "快看，{people}正在{place}{activity}"),
        "place": ("{people}{day}在{activity}", "{day}，{people}正在{activity}呢"),
        "activity": ("{people}{day}在{place}", "{day}，{people}来到{place}"),
    },
    words={
        "grass": "草",
        "snow": "雪",
        "sand": "沙",
        "red": "红",
        "yellow": "黄",
        "purple": "紫",
        "dancing": "跳舞",
        "singing": "唱歌",
        "eating": "吃饭",
        "waiting": "排队",
        "market": "集市",
        "campsite": "营地",
        "circus": "马戏团",
        "wedding": "婚礼现场",
        "Monday": "周一",
        "Tuesday": "周二",
        "Friday": "周五",
        "Saturday": "周六",
    },
    claims={
        "sunny": ("今天是晴天", "天气真晴朗", "好一个大晴天"),
        "rainy": ("下雨了", "外面在下雨", "他们在淋雨"),
        "night": ("现在是夜里", "夜已经深了", "这是夜景"),
        "sunset": ("夕阳真美", "他们在夕阳下", "夕阳快落山了"),
        "ground": ("地上都是{}", "他们站在{}地上", "帐篷搭在{}地上"),
        "tent": ("帐篷是{}色的", "有一顶{}帐篷", "那顶{}色的帐篷真大"),
        "activity": ("他们在{}", "有人在{}", "大家正在{}"),
        "place": ("他们在{}", "这里是{}", "原来是在{}啊"),
        "day": ("今天是{}", "这天是{}", "已经{}了"),
    },
)
