"""The default branch, and what a remote already has."""

from __future__ import annotations

from collections.abc import Iterator

from auditor.git.repository import Repository

_USUAL = ("main", "master", "trunk", "develop")


def default_branch_refs(repository: Repository, name: str | None) -> dict[str, str]:
    """The default branch's refs and their commits: origin's first, then other remotes', then the local one."""
    listing = repository.git(
        "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes"
    )
    rows = [line.split(" ") for line in listing.splitlines()]
    refs, links = {ref: oid for ref, oid, _ in rows}, {ref: target for ref, _, target in rows}
    remotes = sorted(
        {ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")}, key=lambda r: r != "origin"
    )
    folders = [*(f"refs/remotes/{remote}/" for remote in remotes), "refs/heads/"]

    def likely_names() -> Iterator[str | None]:
        """One at a time, since each git command adds to the time of a commit."""
        pointer = f"{folders[0]}HEAD" if remotes or repository.work_tree else "HEAD"
        pointed = links.get(pointer) or repository.try_git("symbolic-ref", "--quiet", pointer)
        yield (pointed or "").removeprefix(folders[0])
        yield from _USUAL
        yield repository.try_git("config", "init.defaultBranch")

    for branch in [name] if name else likely_names():
        if found := {ref: refs[ref] for folder in folders if (ref := f"{folder}{branch}") in refs}:
            return found
    return {}


def current_branch(repository: Repository) -> str | None:
    return repository.try_git("symbolic-ref", "--quiet", "HEAD")


def remote_tips(repository: Repository, remote: str) -> dict[str, str]:
    """By tracking refs where there are any. A push to a bare URL has none, so the remote is asked."""
    known = repository.refs(f"refs/remotes/{remote}") if remote and "/" not in remote else {}
    if known:
        return {ref.replace(f"refs/remotes/{remote}/", "refs/heads/"): oid for ref, oid in known.items()}
    listing = repository.try_git("ls-remote", "--heads", "--", remote) if remote else None
    if listing is None:
        return repository.refs("refs/remotes")
    return {ref: oid for oid, _, ref in (line.partition("\t") for line in listing.splitlines())}
