"""The files of the site."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

from skillpress import agents, parallel, progress
from skillpress.bundle import markdown
from skillpress.collection.discovery import ENTRY
from skillpress.publish.folder import Output
from skillpress.publish.site import changes, graph
from skillpress.publish.site.catalog import Catalog, Edition, Link
from skillpress.publish.site.file_views import FileView, FileViews
from skillpress.publish.site.install_box import METHODS, InstallBox
from skillpress.publish.site.prose import Prose
from skillpress.publish.site.well_known import WellKnown
from skillpress.release.context_cost import listing_tokens_in, tokens
from skillpress.templates import asset, render

SiteFile = tuple[str, bytes]


class Site:
    def __init__(self, catalog: Catalog, repository: str | None, url: str | None) -> None:
        self.catalog, self.repository, self.url = catalog, repository, url
        self.well_known = WellKnown()

    def write(self, output: Output) -> None:
        output.add(_common_files())
        views, notes = FileViews(), {}
        for edition in self.catalog.editions:
            release = edition.release
            pages = EditionPages(self, edition, views)
            release.tree.load(
                [*views.unread_files(edition), *self.well_known.unread_files(release)]
            )
            own_notes = changes.read_notes(edition)
            notes[edition.label] = changes.for_page(own_notes, edition, "")
            _write_version(
                output, pages, chain(pages.overviews(own_notes), self._downloads(edition))
            )
            release.tree.forget()
        latest = EditionPages(self, self.catalog.latest, views)
        output.add([latest.page("versions", "versions.html", Edition.link_to_front, changes=notes)])

    def _downloads(self, edition: Edition) -> Iterator[SiteFile]:
        release = edition.release
        is_top = edition.is_latest and edition.stable
        yield from self.well_known.files(release, edition.home, is_top=is_top)
        if edition.is_latest:
            yield "llms.txt", render("llms.txt", index=release.index, folder="skills/").encode()
            for name in release.index.skills:
                yield f"skills/{name}/{ENTRY}", release.instructions(name)


class EditionPages:
    """The pages of one version."""

    def __init__(self, site: Site, edition: Edition, views: FileViews) -> None:
        self.catalog, self.edition, self.views = site.catalog, edition, views
        self.index = edition.release.index
        self.box = InstallBox(edition, site.repository, site.url)
        self.menu = self.catalog.menu(edition)

    def overviews(self, notes: Prose | None) -> Iterator[SiteFile]:
        for folder in dict.fromkeys([self.edition.home, self.edition.root]):
            yield self._front_page(folder, notes)
        for name in self.index.packs:
            yield from self._pack_pages(name)
        for name in self.edition.retired:
            yield self._retired_page(name)

    def page(
        self, template: str, address: str, link_in: Callable[[Edition], Link], **values: Any
    ) -> SiteFile:
        """`link_in` finds what the page shows in another version."""
        top = "../" * address.count("/")
        text = render(
            f"site/{template}.html",
            top=top,
            front=f"{top}{self.edition.root}index.html",
            catalog=self.catalog,
            edition=self.edition,
            index=self.index,
            install=self.box,
            menu={other: link_in(other) for other in self.menu},
            **values,
        )
        return address, text.encode()

    def _front_page(self, folder: str, notes: Prose | None) -> SiteFile:
        index, edition = self.index, self.edition
        packs = sorted(index.packs, key=lambda name: name not in index.default_packs)
        offers = {name: self.box.for_pack(name) for name in packs}
        return self.page(
            "front",
            f"{folder}index.html",
            Edition.link_to_front,
            offers=offers,
            costs={name: listing_tokens_in(index, index.packs[name].skills) for name in packs},
            graph=graph.lay_out(index),
            changes=changes.for_page(notes, edition, "../" * folder.count("/")),
            retired=list(edition.retired.values()),
            pack_page=edition.pack_page,
        )

    def skill_pages(self, name: str) -> Iterator[SiteFile]:
        edition = self.edition

        def link_in(other: Edition) -> Link:
            return other.link_to_skill(name, edition)

        places = sorted(edition.release.skill_sums(name), key=lambda place: ("/" in place, place))
        files = {place: self.views.view(edition, f"{name}/{place}") for place in places}
        on_demand = 0
        for place, file in files.items():
            if place != ENTRY:
                yield self._file_page(f"{name}/{place}", place, file, name, link_in)
                on_demand += file.size if markdown.is_markdown(place) else 0
        listing = listing_tokens_in(self.index, [name])
        yield self.page(
            "skill",
            edition.skill_page(name),
            link_in,
            name=name,
            file=files[ENTRY],
            files=files,
            tokens=[listing, tokens(files[ENTRY].size), tokens(on_demand)],
            offers={name: self.box.for_skill(name)},
        )

    def _pack_pages(self, name: str) -> Iterator[SiteFile]:
        def link_in(other: Edition) -> Link:
            return other.link_to_pack(name)

        files = self.edition.plugin_files(name)
        for place, path in files.items():
            yield self._file_page(path, place, self.views.view(self.edition, path), name, link_in)
        yield self.page(
            "pack",
            self.edition.pack_page(name),
            link_in,
            name=name,
            files=files,
            cost=listing_tokens_in(self.index, self.index.packs[name].skills),
            offers={name: self.box.for_pack(name)},
        )

    def _file_page(
        self, path: str, place: str, file: FileView, owner: str, owner_in: Callable[[Edition], Link]
    ) -> SiteFile:
        address = self.edition.pages[path]
        if file.picture is not None:
            return address, file.picture

        def link_in(other: Edition) -> Link:
            return Link(other.pages[path]) if path in other.pages else owner_in(other)

        return self.page("file", address, link_in, name=owner, place=place, file=file)

    def _retired_page(self, name: str) -> SiteFile:
        def link_in(other: Edition) -> Link:
            return other.link_to_skill(name, self.edition)

        old = self.edition.retired[name]
        having = (other for other in self.catalog.editions if name in other.release.index.skills)
        return self.page("retired", old.page, link_in, old=old, last=next(having, None))


def _write_version(output: Output, pages: EditionPages, others: Iterable[SiteFile]) -> None:
    def write_skill(name: str) -> dict[str, str]:
        return output.put(dict(pages.skill_pages(name)))

    names = list(pages.index.skills)
    work = parallel.worked_ahead(write_skill, names, files=len(pages.edition.pages))
    # Closing stops the second process before the folder is cleared after an error.
    with closing(work):
        # Taking the first skill starts the second process, which works while we write the others.
        first = list(islice(work, 1))
        output.add(others)
        counted = progress.counting(names, "Writing the pages of skills")
        for _, (name, sums) in zip(counted, chain(first, work), strict=True):
            output.sums.update(sums or write_skill(name))


def _common_files() -> Iterator[SiteFile]:
    yield ".nojekyll", b""  # Or GitHub Pages would hide .well-known.
    yield "assets/site.css", _joined("site.css", "prose.css", "front.css")
    yield "assets/site.js", _script_tables() + _joined("site.js", "search.js")


def _script_tables() -> bytes:
    roots = {agent.name: [agent.project_root, agent.user_root] for agent in agents.table().values()}
    return f"const AGENTS = {json.dumps(roots)};\nconst METHODS = {json.dumps(METHODS)};\n".encode()


def _joined(*assets: str) -> bytes:
    return b"\n".join(asset(f"site/{name}") for name in assets)
