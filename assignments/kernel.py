"""A Jupyter kernel that outlives a cell that never ends, or that kills it."""

import os
import queue
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Self

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

MAX_GIGABYTES = 2
START_SECONDS = 120
INTERRUPT_SECONDS = 3
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@dataclass(frozen=True)
class Outcome:
    """How a cell ended. An error has its type's name and its message."""

    status: Literal["ok", "error", "timeout", "died"]
    error: str = ""
    message: str = ""


class Kernel:
    """Runs cells in a scratch folder, and discards what they print.

    If a cell loses the kernel, a new one is started and the earlier cells are run again in it.
    """

    def __init__(self) -> None:
        self._history: list[tuple[str, float]] = []
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._running = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()
        self._folder.cleanup()

    def run(self, code: str, seconds: float, replay: bool = True) -> Outcome:
        """Run a cell for at most `seconds`. With `replay`, later cells may depend on it."""
        while not self._running:
            self._start()
            self._catch_up()
        outcome = self._execute(code, seconds)
        if replay and self._running:
            self._history.append((code, seconds))
        return outcome

    def _start(self) -> None:
        # With no folders to search, the kernel is this Python, whatever else is installed.
        self._manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        settings = {"MPLBACKEND": "agg", "IPYTHONDIR": self._folder.name, **ONE_THREAD}
        self._manager.start_kernel(
            cwd=self._folder.name,
            env=os.environ | settings,
            extra_arguments=["--HistoryManager.enabled=False"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._process = psutil.Process(self._manager.provisioner.pid)  # type: ignore[union-attr]
        self._client = self._manager.blocking_client()
        self._client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        self._running = True
        if self._execute("pass", START_SECONDS).status != "ok":
            raise ChildProcessError("it would not start. Is ipykernel installed?")

    def _catch_up(self) -> None:
        for position, (code, seconds) in enumerate(self._history):
            self._execute(code, seconds)
            if not self._running:
                del self._history[position]
                return

    def _execute(self, code: str, seconds: float) -> Outcome:
        self._client.execute(code, store_history=False, allow_stdin=False, stop_on_error=False)
        reply = self._reply(seconds)
        if reply is None and self._healthy():
            self._manager.interrupt_kernel()
            if self._reply(INTERRUPT_SECONDS) is None:
                self._stop()
            return Outcome("timeout")
        if reply is None or any(p.get("source") == "ask_exit" for p in reply.get("payload", [])):
            self._stop()
            return Outcome("died")
        if reply["status"] == "ok":
            return Outcome("ok")
        return Outcome("error", str(reply.get("ename")), str(reply.get("evalue")))

    def _reply(self, seconds: float) -> dict[str, Any] | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and self._healthy():
            with suppress(queue.Empty):
                return self._client.get_shell_msg(timeout=0.1)["content"]
        return None

    def _healthy(self) -> bool:
        with suppress(psutil.Error):
            small = self._process.memory_info().rss < MAX_GIGABYTES * 1e9
            return small and self._manager.is_alive()
        return False

    def _stop(self) -> None:
        if self._running:
            self._running = False
            self._client.stop_channels()
            self._manager.shutdown_kernel(now=True)
