"""Tracks a pair's photo for an ensemble, whose members may use different photo folders."""

from pathlib import Path, PosixPath


class _MemberPhotos(PosixPath):
    """The first member's photo path, which also carries the paths of the other members."""

    by_member: dict[int, Path | None]


def as_one_photo(by_member: dict[int, Path | None]) -> Path | None:
    """One path that stands for each member's file. The keys are the members' positions."""
    first = next(filter(None, by_member.values()), None)
    if first is None or len(set(by_member.values())) == 1:
        return first
    photo = _MemberPhotos(first)
    photo.by_member = by_member
    return photo


def photo_of_member(photo: Path | None, position: int) -> Path | None:
    """The file that this member reads, given what `as_one_photo` returned or any other photo."""
    return photo.by_member.get(position) if isinstance(photo, _MemberPhotos) else photo
