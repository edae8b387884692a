"""When the files of one folder were last committed. `git commit --date` sets only the author's date."""

from fedmem.git.repository import Repository


def last_committed(repository: Repository, prefix: str, folder: str) -> dict[str, float]:
    """For each path that `folder` ever had, the later of the two dates of the last commit that changed it."""
    options = ("-z", "--name-only", "--no-renames", "--root", "--no-show-signature", "--format=/%at %ct")
    found: dict[str, float] = {}
    when = 0
    for record in repository.records("log", *options, "HEAD", "--", prefix + folder):
        name = record.removeprefix("\n")
        if name.startswith("/"):  # which no path does
            when = max(map(int, name[1:].split()))
        else:
            found.setdefault(name.removeprefix(prefix), when)
    return found
