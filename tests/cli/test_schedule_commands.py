from collections import Counter

from dsdesk.cli.schedules import add, edit
from dsdesk.simulator.datasphere import Task
from tests.desk.timed import chain_template, scheduled


def test_preview_includes_its_first_time_and_names_a_wrong_field(terminal):
    options = ("--from", "2027-10-30T00:30:00Z", "--zone", "europe/berlin", "--count", 3)
    assert terminal.json("schedule", "preview", "* * * * 2 30 0", *options) == [
        "2027-10-30T02:30:00+02:00",
        "2027-10-31T02:30:00+02:00",
        "2027-11-01T02:30:00+01:00",
    ]
    assert "hour field" in terminal("schedule", "preview", "0 25 * * *", code=2).stderr


def test_no_job_kinds_option_hides_one_of_the_schedules():
    for command in (add, edit):
        assert max(Counter(name for each in command.params for name in each.opts).values()) == 1


async def test_a_schedule_is_added_changed_paused_run_and_deleted(idle_desk, connection, tenant, terminal):
    tenant.add_chain("S", "TC", [Task("V")], parameters=["DAY"])
    await chain_template(idle_desk, inputParameters={"DAY": ""})
    weekly = ("--every", "2 weeks", "--start", "2090-01-02 06:00", "--zone", "Asia/Tokyo")
    added = terminal("schedule", "add", "Close", "--template", "tc", *weekly, "--input", "DAY=${today}")
    assert "Mon 2090-01-16 06:00:00 JST" in added.stdout
    assert "Neither is running now" in added.stderr
    edited = terminal.json("schedule", "edit", "close", "--end", "2090-01-16", "--overlap", "wait")
    assert (edited["zone"], edited["overlap"], len(edited["nextTimes"])) == ("Asia/Tokyo", "wait", 2)
    assert edited["values"] == {"inputParameters": {"DAY": "${today}"}}
    terminal("schedule", "pause", "Close")
    assert terminal.json("schedule", "run-now", "Close")["status"] == "completed"
    assert terminal("schedule", "list").stdout.splitlines()[1].split()[:4] == [
        "Close",
        "TC",
        "Paused",
        "Completed",
    ]
    assert "2090" in terminal("schedule", "resume", "Close").stdout
    terminal("schedule", "remove", "Close")
    assert await idle_desk.schedules.listed() == []


async def test_show_tells_what_was_missed_before_anything_has_recorded_it(idle_desk, connection, terminal):
    idle_desk.clock.jump(days=-3, hours=-1)
    soon = idle_desk.clock.now()
    await scheduled(idle_desk, f"{soon.minute} {(soon.hour + 2) % 24} * * *")
    (line,) = terminal.json("schedule", "show", "Nightly")["history"]
    assert (line["outcome"], line["times"]) == ("missed", 3)
