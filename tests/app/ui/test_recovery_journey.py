"""Real processes in a real X window: save, kill and recover."""

import json
import signal
import subprocess
import time

from app.projects import read_project
from tests.app.ui.test_main import COMMAND, display, environment, linux_only  # noqa: F401


@linux_only
def test_work_outlives_a_kill_and_a_ctrl_c(display, frame, tmp_path):  # noqa: F811
    variables, started = environment(DISPLAY=display, XDG_CONFIG_HOME=str(tmp_path)), []
    project, recovery = frame.with_suffix(".layerscope"), tmp_path / "layerscope" / "recovery"

    def launch(*arguments):
        command = [*COMMAND, *arguments, "--engine", "cpu", "--layer-height", "1"]
        started.append(subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True))
        return started[-1]

    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not (found := condition()):
            assert time.monotonic() < deadline and started[-1].poll() is None
            time.sleep(0.1)
        return found

    def xdotool(*arguments):
        return subprocess.run(
            ["xdotool", *arguments], env=variables, capture_output=True, text=True, timeout=60
        )

    def press(title, *keys):
        window = wait_for(lambda: xdotool("search", "--onlyvisible", "--name", title).stdout.split())[0]
        xdotool("windowfocus", "--sync", window, "sleep", "0.3", "key", *keys)

    def parts_in_the_copy():
        copies = [json.loads(file.read_text())["manifest"] for file in recovery.glob("*/contents.json")]
        return [sum(len(model["parts"]) for model in copy["models"]) for copy in copies]

    clean, marked, question = r"^frame\.layerscope .", r"^frame\.layerscope\*", "^Layerscope$"
    try:
        first = launch(frame)
        press(r"^frame\.stl .", "ctrl+d")
        press(r"^frame\.stl\*", "ctrl+s")
        press("^Save the project", "Return")
        press(clean, "ctrl+d")
        wait_for(lambda: parts_in_the_copy() == [3])
        first.kill(), first.wait()
        assert len(read_project(project).parts) == 2
        frame.unlink()

        second = launch()
        wait_for(lambda: xdotool("search", "--onlyvisible", "--name", "^Sample rotor").stdout)
        press(question, "Return")
        press(marked, "ctrl+d", "ctrl+q")
        press(question, "shift")
        second.send_signal(signal.SIGINT)
        assert "unsaved work is kept" in second.communicate(timeout=60)[1] and second.returncode == 130
        assert parts_in_the_copy() == [4]

        third = launch()
        wait_for(lambda: xdotool("search", "--onlyvisible", "--name", "^Sample rotor").stdout)
        press(question, "Return")
        press(marked, "ctrl+q")
        press(question, "Return")
        errors = third.communicate(timeout=60)[1]
    finally:
        for process in started:
            process.kill(), process.wait(), process.stderr.close()
    assert third.returncode == 0 and "Traceback" not in errors, errors
    assert len(read_project(project).parts) == 4 and not list(recovery.iterdir())
