from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from dsdesk.model.run import State, Task
from dsdesk.model.timings import explain, habits_of, times_usual
from dsdesk.model.timings_trend import compare
from dsdesk.model.usual import Usual

# A chain is a list of stages, and a stage a list of parallel durations or nested chains.
chains = st.recursive(
    st.lists(st.lists(st.integers(0, 60), min_size=1, max_size=3), min_size=1, max_size=4),
    lambda inner: st.lists(
        st.lists(st.integers(0, 60) | inner, min_size=1, max_size=3), min_size=1, max_size=3
    ),
    max_leaves=4,
)


def at(seconds):
    return datetime(2027, 1, 4, tzinfo=UTC) + timedelta(seconds=seconds)


def played(chain, start=0, parent=None):
    tasks = []
    for number, stage in enumerate(chain):
        ends = []
        for place, each in enumerate(stage):
            key = f"{parent or ''}/{number}{'abc'[place]}"
            inner = played(each, start, key) if isinstance(each, list) else []
            end = max(task.end for task in inner) if inner else at(start + each)
            depth = key.count("/") - 1
            task = Task(
                key, key, State.COMPLETED, "", key, parent, depth, "", bool(inner), start=at(start), end=end
            )
            tasks += [task, *inner]
            ends.append((end - at(0)).total_seconds())
        start = max(ends)
    return tasks


def seen_at(tasks, seconds):
    running = {"state": State.RUNNING, "end": None}
    started = (task for task in tasks if task.start <= at(seconds))
    return [task if task.end <= at(seconds) else structs.replace(task, **running) for task in started]


def forecast(usual, today, seconds, runs=3):
    return explain(seen_at(played(today), seconds), habits_of([played(usual)] * runs), at(seconds))


@given(chains, st.floats(0, 0.99))
def test_a_run_like_the_earlier_ones_is_foretold_exactly(chain, share):
    tasks = played(chain)
    end = max(task.end for task in tasks)
    seconds = int((end - at(0)).total_seconds() * share)
    told = forecast(chain, chain, seconds)
    assert told.end == (end if end > at(seconds) else None)
    to_come = {
        task.node: (task.start.timestamp(), task.end.timestamp())
        for task in tasks
        if task.start > at(seconds)
    }
    assert {task.node: told.expected[task.key] for task in told.tasks if not task.start} == to_come


@given(chains, chains, st.integers(0, 300))
def test_nothing_is_expected_in_the_past_and_rows_stay_a_tree(usual, today, seconds):
    told = forecast(usual, today, seconds)
    assert all(at(seconds).timestamp() <= start <= end for start, end in told.expected.values())
    assert [task for task in told.tasks if task.start] == seen_at(played(today), seconds)
    above = []
    for task in told.tasks:
        assert task.parent == (above[task.depth - 1] if task.depth else None)
        above[task.depth :] = [task.key]


@given(chains)
def test_the_deciding_path_accounts_for_the_whole_run(chain):
    tasks = {task.key: task for task in played(chain)}
    path = [tasks[key] for key in explain(played(chain), habits_of([]), None).path]
    steps = [task for task in path if not task.is_group]
    assert (steps[0].start, steps[-1].end) == (at(0), max(task.end for task in tasks.values()))
    assert all(one.end == other.start for one, other in pairwise(steps))


@given(chains, chains)
def test_a_comparison_lists_each_task_once_and_is_symmetric(one, other):
    there, back = compare(played(one), played(other), at(0)), compare(played(other), played(one), at(0))
    assert sorted(each.name for each in there) == sorted({task.name for task in played(one) + played(other)})
    assert {each.name: each.change for each in there} == {
        each.name: each.change and -each.change for each in back
    }


def test_a_usually_short_task_that_overruns_holds_up_the_next_stage():
    told = forecast([[10, 50], [20]], [[500, 50], [20]], 200)
    assert (told.end, told.is_earliest, told.path) == (at(220), True, ["/0a", "expected/1a"])


def test_one_bad_night_does_not_move_the_usual():
    assert habits_of([played([[seconds]]) for seconds in (10, 900, 11, 12, 9)]).usual["/0a"].seconds == 11


def test_a_task_that_the_run_has_passed_by_is_not_expected():
    habits = habits_of([played([[10], [10], [10], [10]])] * 3)
    today = [task for task in seen_at(played([[10], [0], [10], [10]]), 15) if task.key != "/1a"]
    told = explain(today, habits, at(15))
    assert (list(told.expected), told.end) == (["expected/3a"], at(30))


def test_a_forecast_is_withheld_with_the_reason():
    assert (
        forecast([[10], [10]], [[10], [10]], 5, runs=2).remark
        == "No forecast: 2 earlier completed runs, and it takes 3."
    )
    changed = forecast([[10], [10]], [[10, 10], [10]], 5)
    assert (changed.end, changed.expected) == (None, {})
    assert "differ" in changed.remark
    habits, (first, second, _last) = habits_of([played([[10]] * 3)] * 3), played([[10]] * 3)
    failed = structs.replace(first, state=State.FAILED)
    assert explain([failed], habits, at(11)).remark == "No forecast: a task has failed."
    assert explain([failed, *seen_at([second], 11)], habits, at(11)).end == at(30)


@pytest.mark.parametrize(
    ("seconds", "usual", "words"),
    [(648, 360, "1.8\u00d7 usual"), (500, 360, ""), (20, 1, ""), (40, 0, "400\u00d7 usual")],
)
def test_only_a_duration_well_beyond_the_usual_is_called_out(seconds, usual, words):
    assert times_usual(seconds, Usual(usual, 0)) == words
