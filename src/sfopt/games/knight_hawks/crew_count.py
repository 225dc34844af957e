"""The size of a ship's crew: the minimum, and the posts of Adam Moffett's full complement."""

import math
from collections import Counter
from typing import NamedTuple

from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.combatant import Combatant, Mount
from sfopt.games.knight_hawks.outfit import compute_min_crew, count_stewards, needs_gunner

JOBS_BY_ITEM_KIND = {"beam": "energy-gunner", "rocket": "rocket-gunner", "laid": "rocket-gunner"}

# The jobs that one crew member does.
Post = tuple[str, ...]
PostCounts = Counter[Post]


class CrewCount(NamedTuple):
    """The fewest who can run a ship, and its full complement. Both include the stewards."""

    minimum: int
    steward_count: int
    # The number of crew members in each post of the full complement.
    posts: PostCounts

    @property
    def full_complement(self) -> int:
        """The number of crew members in all posts and watches."""
        return self.posts.total()

    def has_job(self, job: str) -> bool:
        """Return whether any post of the full complement includes `job`."""
        return any(job in post for post in self.posts)

    def __str__(self) -> str:
        return f"full complement of {self.full_complement} (minimum crew of {self.minimum})"


def count_crew(ship: Combatant, catalog: Catalog) -> CrewCount:
    """Return the crew that `ship` needs. Rosters, running costs and sheets all use this."""
    steward_count = count_stewards(ship, catalog)
    posts = _count_operating_posts(ship, catalog) + PostCounts({("steward",): steward_count})
    minimum = compute_min_crew(ship, catalog)
    # House rules can set a minimum above the posts, and mechanics then make up the difference.
    posts += PostCounts({("mechanic",): max(0, minimum - posts.total())})
    return CrewCount(minimum, steward_count, posts)


def get_mount_job(mount: Mount) -> str:
    """Return the job that fires or operates `mount`."""
    return JOBS_BY_ITEM_KIND.get(mount.item.kind, "operator")


def is_officer(post: Post, catalog: Catalog) -> bool:
    """Return whether `post` includes an officer's job, and so requires a named crew member."""
    return any(catalog.crew_figures.jobs[job].officer for job in post)


def _count_operating_posts(ship: Combatant, catalog: Catalog) -> PostCounts:
    figures = catalog.crew_figures.complement
    hull = catalog.infer_hull_size(ship.hull, ship.hp)
    engine_count = 0 if ship.is_station else ship.engine_count or catalog.hulls[hull].base_engines
    pilot_job = "system-pilot" if hull <= catalog.fit_out.largest_system_ship else "pilot"
    mounts = [
        mount for mount in ship.mounts if mount.item.kind != "hull" for _ in range(mount.count)
    ]
    mount_jobs = list(map(get_mount_job, mounts))
    if hull <= figures.single_seat_to:
        pilot_jobs = [get_mount_job(mount) for mount in mounts if not needs_gunner(mount.item)]
        gunners = [(get_mount_job(mount),) for mount in mounts if needs_gunner(mount.item)]
        return PostCounts([tuple(dict.fromkeys([pilot_job, *pilot_jobs])), *gunners])
    if hull < figures.double_shifts_from:
        posts: list[Post] = [("commander", pilot_job), ("navigator", pilot_job)]
        # Each engineer also operates one mount, while any remain.
        posts += [("engineer", *mount_jobs[index : index + 1]) for index in range(engine_count)]
        posts += [(job,) for job in mount_jobs[engine_count:]]
        return PostCounts(posts)

    # One watch requires at least two pilots.
    flight_jobs = [] if ship.is_station else ["navigator", pilot_job, pilot_job]
    watch_jobs = ["commander", *flight_jobs, *["engineer"] * engine_count, *mount_jobs]
    watch = PostCounts((job,) for job in watch_jobs)
    staff = PostCounts(
        {(job,): math.ceil(hull / ratio) for job, ratio in figures.hull_sizes_each.items()}
    )
    if ship.hull_type in figures.single_watch:
        del staff[("marine",)]
        return watch + staff
    for post in watch:
        # Robots work both watches.
        if is_officer(post, catalog) or not ship.is_robotic:
            watch[post] *= 2
    return watch + staff
