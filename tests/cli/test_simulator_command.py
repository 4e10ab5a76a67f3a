import shlex
import signal


def test_the_commands_that_the_simulator_prints_run_a_chain(terminal):
    simulator = terminal.start("simulator")
    lines = (shlex.split(line) for line in simulator.stdout if line.startswith("  "))
    variable, _, secret = next(lines)[1].partition("=")
    terminal(*next(lines)[1:])
    assert terminal.json(*next(lines)[1:], env={variable: secret})["status"] == "completed"
    simulator.send_signal(signal.SIGINT)
    assert simulator.wait() == 0
