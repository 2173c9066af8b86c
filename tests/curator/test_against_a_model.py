"""The store beside a plain model of it, through seeded sequences of what a person does."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from byheart.opening import assemble
from curator.config import Config, EmbeddingsConfig
from curator.errors import BadUsage, NotFound
from curator.home import Home
from curator.language.query import parse
from curator.lifecycle import correcting, erasing, history, saving, undo
from curator.lifecycle.traces import Target
from curator.model import Memory, Project
from curator.store.overlay import Overlay
from curator.store.table import Index, Table

# They share words, so that erasing one by its words would take another with it.
TEXTS = st.sampled_from(["Sure.", "Make sure that tabs stay.", "Tabs stay.", "Ensure port 6432.", "数据库 stays"])
PLACES = st.integers(0, 9)


@dataclass(frozen=True)
class Plain:
    text: str
    active: bool = True
    erased: bool = False


class Lifecycle(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Home(Path(tempfile.mkdtemp()))
        self.memories, self.undoable, self.parts = {}, [], None
        self.reopen("as it is")

    def teardown(self):
        shutil.rmtree(self.home.root)

    def pick(self, place):
        return list(self.memories)[place % len(self.memories)]

    def expect(self, key, after):
        if after != self.memories.get(key):
            self.undoable.append((key, self.memories.get(key)))
            self.memories[key] = after

    @rule(how=st.sampled_from(["closed", "as it is", "without caches"]))
    def reopen(self, how):
        if how == "closed":
            self.parts.close()
        if how == "without caches":
            shutil.rmtree(self.home.cache, ignore_errors=True)
        self.parts = assemble(self.home, Config(embeddings=EmbeddingsConfig(provider="none")))

    @rule(text=TEXTS)
    def save(self, text):
        twins = [key for key, memory in self.memories.items() if memory == Plain(text)]
        key = saving.save(self.parts.store, saving.Note(text), None).id
        assert key in twins if twins else key not in self.memories
        self.expect(key, Plain(text))

    @precondition(lambda self: self.memories)
    @rule(place=PLACES, text=TEXTS)
    def edit(self, place, text):
        key = self.pick(place)
        if self.memories[key].erased:
            with pytest.raises(BadUsage):
                correcting.edit(self.parts.store, key, saving.Note(text))
        else:
            correcting.edit(self.parts.store, key, saving.Note(text))
            self.expect(key, replace(self.memories[key], text=text))

    @precondition(lambda self: self.memories)
    @rule(place=PLACES)
    def forget(self, place):
        key = self.pick(place)
        correcting.forget(self.parts.store, [key])
        self.expect(key, replace(self.memories[key], active=False))

    @precondition(lambda self: self.memories)
    @rule(place=PLACES)
    def erase(self, place):
        key = self.pick(place)
        erasing.erase(self.parts.store, Target([key]), copies=True)
        self.memories[key] = Plain("[erased]", active=False, erased=True)
        assert {event.text for event in history.why(self.parts.store, key).history} == {"[erased]"}

    @rule()
    def undo(self):
        if not self.undoable:
            with pytest.raises(NotFound):
                undo.choose(self.parts.store, None)
            return
        undo.undo(self.parts.store, self.parts.indexes, undo.choose(self.parts.store, None))
        key, before = self.undoable.pop()
        if self.memories[key].erased:
            return
        if before:
            self.memories[key] = before
        else:
            del self.memories[key]

    @rule()
    def search(self):
        found = self.parts.indexes.texts.match(self.parts.store.read(), parse("tabs"), None, lambda m: m.live, 50)
        assert {m.id for m, _ in found} == {k for k, m in self.memories.items() if m.active and "abs" in m.text}

    @invariant()
    def the_store_holds_what_the_model_does(self):
        held = {key: Plain(m.text, m.live, m.erased) for key, m in self.parts.store.read()[Memory].items()}
        assert held == self.memories


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(max_examples=25, stateful_step_count=20)

BY_GROUP = Index(Project, lambda project: project.groups)
STEPS = st.lists(st.dictionaries(st.sampled_from("abcdef"), st.none() | st.sets(st.sampled_from("xyz"))), max_size=8)


@given(STEPS, st.integers(0, 8))
def test_an_index_that_commits_keep_up_finds_what_a_scan_does(steps, crowded):
    table, plain = Table(Overlay()), {}
    for n, step in enumerate(steps):
        changes = {key: None if groups is None else Project(key, groups=tuple(groups)) for key, groups in step.items()}
        changes |= {str(i): Project(str(i)) for i in range(1100 if n == crowded else 0)}
        older, then = table, plain
        table, plain = table.updated(changes), {key: row for key, row in (plain | changes).items() if row}
        assert (dict(table.rows), len(table.rows), dict(older.rows)) == (plain, len(plain), then)
        for group in "xyz":
            assert sorted(table.groups(BY_GROUP).get(group, ())) == sorted(k for k in plain if group in plain[k].groups)
