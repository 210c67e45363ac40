"""Starts children that would outlive it, and plays well.

One stays in its process group, one calls setsid, and one also clears its environment. The ids of
the bot and its children are added to the file `pids`, on one line.
"""

import os
import subprocess

import raw

ways = [{}, {"start_new_session": True}, {"start_new_session": True, "env": {}}]
children = [subprocess.Popen(["/bin/sleep", "600"], **way) for way in ways]
with open(raw.option("pids", os.devnull), "a") as file:
    print(os.getpid(), *(child.pid for child in children), file=file)
raw.play()
