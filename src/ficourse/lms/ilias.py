"""ILIAS: `{title}/Submissions/[Team {id}/]{Last}_{First}_{login}_{user id}/[Late Submission - ]{file}`."""

import re

from .hand_ins import Clues, HandIn, Member, is_notebook, matching
from .origins import ILIAS, Origin

NAME = (
    r"(?:(?P<team>Team[ _]\d+)/)?"
    r"(?P<folder>(?P<last>[^/_]*)_(?P<first>[^/_]*)_(?P<login>[^/]+)_(?P<key>\d+))/(?P<file>.+)"
)
SUBMISSIONS = re.compile(r"(?i)(^|/)(submissions|abgaben)/$")
LATE = re.compile(r"(?i)(?:late[ _]submission|versp\w+[ _]abgabe|[^-]*(?:tard|atras|te[ _]laat)[^-]*)[ _]-[ _](.+)")
LATE_RANK = 10_000


def recognises(members: list[Member], clues: Clues) -> bool:
    """A person could name a folder in the same way, so the folders around it must be there too."""
    found = matching(NAME, members)
    around = {member.name[: match.start("team" if match["team"] else "folder")] for member, match in found}
    is_in_place = all(SUBMISSIONS.search(folders) or folders.count("/") >= 2 for folders in around)
    notebooks = [member for member in members if is_notebook(member.name)]
    return bool(found) and is_in_place and 2 * len(found) >= len(notebooks)


def read(members: list[Member], clues: Clues) -> list[HandIn]:
    hand_ins = []
    for member, match in matching(NAME, members):
        late = LATE.fullmatch(match["file"])
        file = late[1] if late else match["file"]
        # A second upload of one name is kept beside the first, as "name (2)".
        again = re.fullmatch(r"(?P<stem>.+?)[ _]\((?P<number>\d+)\)(?P<ending>\.\w+)", file)
        rank = LATE_RANK if late else 0
        if again and again["stem"] in clues.notebooks:
            file = again["stem"] + again["ending"]
            rank += int(again["number"])
        # An underscore in the name makes this login too long, and then it matches nobody.
        logins = [match["login"], match["folder"]]
        origin = Origin(ILIAS, match["key"], f"{match['last']}, {match['first']}", logins=logins)
        if match["team"]:
            # A list of groups calls the folder Team_12 "Team 12".
            team = match["team"].replace("_", " ")
            origin = Origin(ILIAS, match["team"], "", group=team, members=[origin.account(clues.assignment)])
            file = f"{match['login']}/{file}"
        origin.late, origin.packed = bool(late), member.packed
        hand_ins.append(HandIn(origin, file, member, rank))
    return hand_ins
