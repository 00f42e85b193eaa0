"""`regrade` in a process of its own that has its imports done already."""

import importlib
import multiprocessing
import os
import sys

import cli.main


def _run(arguments, folder, log, env):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    with log.open("a") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    for module in ("huggingface_hub.constants", "gradio.oauth"):  # They read it on import.
        importlib.reload(sys.modules[module])
    sys.argv = ["regrade", *arguments]
    cli.main.run()


class Forked:
    """Stands in for `subprocess.Popen`."""

    def __init__(self, arguments, folder, log, env):
        values = (arguments, folder, log, env)
        process = multiprocessing.get_context("forkserver").Process(target=_run, args=values)
        process.start()
        self.pid, self.kill, self.terminate = process.pid, process.kill, process.terminate
        self.wait, self.poll = process.join, lambda: process.exitcode
