"""Column names: how they are compared and shown, and which ones speak for themselves."""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Sequence

from textnb.util.escaping import printable

TEXT = frozenset(
    """text texts message body content contents review comment sentence document doc tweet post article abstract
    description question query utterance sms email feedback phrase headline texte texto testo tekst nachricht
    mensaje текст 文本 内容 评论 本文 テキスト 텍스트 내용""".split()  # noqa: SIM905
)
LABEL = frozenset(
    """label labels class classes category categories target y sentiment polarity intent topic topics tag tags cats
    kategorie klasse categorie categoria classe clase etiqueta etiquette метка класс категория 标签 类别 分类 ラベル
    레이블 라벨 분류""".split()  # noqa: SIM905
)
TITLE = frozenset(("title", "subject", "summary", "heading"))
TOTALS = frozenset(("total", "totals", "grand total", "sum", "summe", "gesamt", "итого", "合计", "合計", "합계"))
ID = frozenset(("id", "uuid", "guid", "uid", "idx"))
GROUP = frozenset(
    """thread conversation author user username userid customer client sender from reviewer speaker patient account
    session autor auteur kunde""".split()  # noqa: SIM905
)
TIME = frozenset(("date", "time", "datetime", "timestamp", "created", "created at", "created utc", "sent", "datum"))


def folded(name: str) -> str:
    """Return what two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").strip("\ufeff\u200b").split())


def words(name: str) -> list[str]:
    """Split "reviewText", "review_text" or "Catégorie" into plain words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", folded(spaced).translate(_UNACCENTED))


_UNACCENTED = str.maketrans("éí", "ei")


def is_among(name: str, known: frozenset[str]) -> bool:
    return " ".join(words(name)) in known


def ends_among(name: str, known: frozenset[str]) -> bool:
    """Whether the name is like "review_text" or "Ticket ID"."""
    return not known.isdisjoint(words(name)[-1:])


def distinct(names: Iterable[str]) -> list[str]:
    """Call an unnamed column by its number, and the fifth, if an earlier one is also "a", by "a (5)"."""
    result: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or str(number)
        while name in result:
            name = f"{name} ({number})"
        result[name] = None
    return list(result)


def listed(names: Sequence[str | None], most: int = 20) -> str:
    shown = ", ".join(map(quoted, map(str, names[:most])))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def typed(name: str) -> str:
    """Show a name as it would be typed at a shell."""
    return shlex.quote(printable(name))


def quoted(name: str) -> str:
    """Show a piece of the user's file so that it cannot act on a terminal or fill it."""
    return f'"{printable(name[:40])}{"…" * (len(name) > 40)}"'
