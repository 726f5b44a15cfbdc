"""Photo captions and credits, which crawlers leave among an article's sentences."""

import re

_AGENCY = r"(?:AP(?: Photo)?|AFP|PA(?: Wire| Media)?|EPA(?:-EFE)?|EFE|dpa|Reuters|REUTERS|Getty(?: Images)?|POLITICO)"
_LABEL = r"(?:Photo(?:graph)?|Foto|Image|Picture|Pic|Credit|Illustration)s?(?::| by| courtesy| credit)"
_PHOTOGRAPHER = r"(?:[A-ZÀ-Þ][\w.'’-]{0,20} ?){1,4}"
_CREDIT = re.compile(rf"{_LABEL}|/{_AGENCY}\b|\bREUTERS/|Getty Images|\b(?:AP|AFP|File|FILE) (?:Photo|PHOTO)")
_MAY_CREDIT = re.compile("/|Photo|PHOTO|Foto|Image|Pic|Credit|Illustration")
# A whole credit, with a sentence after it.
_JOINED_CREDIT = re.compile(
    rf"(?:\((?:{_LABEL}|{_AGENCY}[/ ]|[^()/]{{3,40}}/{_AGENCY})[^()]{{0,80}}\)"
    rf"|{_LABEL} (?:{_PHOTOGRAPHER}/)?(?:{_AGENCY}/)*{_AGENCY}|/{_AGENCY})"
    r""" (?!Images|Photo|Wire|Media)(?=["“‘']?[A-ZÀ-Þ])"""
)
_REACH = 600

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_POINTS = re.compile(
    r"\((?:L|C|(?:top |bottom |far )?(?:left|right|cent(?:er|re)|above|below)|pictured)[,) ]"
    r"|, (?:left|right|cent(?:er|re)|pictured),|^From (?:the )?left\b|(?:is|are) pictured|^Pictured|^FILE ?[-–—:_]"
    r"|[Ff]ile photo|[Ii]n this .{0,40}photo|(?:[Hh]ide|toggle|Image|Media|Photo) caption|^Facebook Twitter Pinterest"
)
_MAY_POINT = re.compile(r"\(|, (?:left|right|cent)|From |ictured|FILE|photo|caption|Pinterest")
# A caption tells of a moment in the present tense, and says where or when it was.
_POSES = re.compile(
    r" (?:(?:speak|stand|sit|listen|pose|gesture|react|smile|wave|walk|arrive|attend|gather|hold|talk|shake|greet"
    r"|look|wait|deliver|leave|depart|participate|chant)s?|addresses|watches|testifies|carries) "
)
_SETTING = re.compile(
    rf"(?:{_MONTH} \d\d?|\d\d? {_MONTH})(?:,? \d{{4}})?(?:,? (?:in|at|near) [^.]{{2,40}})?\.\Z"
    rf"|{_MONTH} \d\d?, \d{{4}}|s during an? |\(R\) \w+s "
)
_NARRATES = re.compile(r"\b(?:was|were|had|has|have|will|would|said|says|told|to|[a-z]{2,}ed)\b")
_PLACE_AND_DAY = re.compile(rf"(?<!day), {_MONTH} \d\d?, \d{{4}}\.\Z")  # "... in Leeds, Britain, May 3, 2011."
# An agency closes a caption with the whole date. News that does so is in the past tense.
_WHOLE_DATE = re.compile(rf"day, {_MONTH} \d\d?, \d{{4}}(?:,? in [^.]{{2,40}})?\.\Z")
_PAST_OR_FUTURE = re.compile(r"\b(?:was|were|had|has|have|will|said|told|[a-z]{2,}ed)\b")


def after_credit(sentence: str) -> int:
    """Return where the text goes on after a caption or a credit that was joined to its front, or 0."""
    if not _MAY_CREDIT.search(sentence, 0, _REACH):
        return 0
    return max((credit.end() for credit in _JOINED_CREDIT.finditer(sentence, 0, _REACH)), default=0)


def opens_with_credit(text: str) -> bool:
    """Whether a text starts by crediting a picture. The sentence before it on the same line is then the caption."""
    return bool(_MAY_CREDIT.search(text, 0, 50) and _CREDIT.search(text, 0, 50))


def is_caption(sentence: str, language: str) -> bool:
    """Whether a sentence credits a picture or, in English, points into one or describes one."""
    if _MAY_CREDIT.search(sentence) and _CREDIT.search(sentence):
        return True
    if language != "en":
        return False
    if (_MAY_POINT.search(sentence) and _POINTS.search(sentence)) or _PLACE_AND_DAY.search(sentence[-30:]):
        return True
    if _WHOLE_DATE.search(sentence[-70:]) and not _PAST_OR_FUTURE.search(sentence):
        return True
    pose = _POSES.search(sentence)
    return bool(pose and not _NARRATES.search(sentence, 0, pose.start()) and _SETTING.search(sentence))
