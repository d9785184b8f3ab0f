"""Runs functions in another process. A fault on a device spoils the whole process, and a kernel may never end."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from library import KilnError


def serve(connection: Connection) -> None:
    while True:
        function, arguments = connection.recv()
        try:
            connection.send((function(*arguments), None))
        except Exception as error:
            connection.send((None, str(error) if isinstance(error, KilnError) else repr(error)))


class Worker:
    """One process serves until something fails. Its parent must not use the GPU, or JAX."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._process: BaseProcess | None = None

    def run(self, function: Callable[..., Any], *arguments: object) -> Any:
        if not self._process:
            self._connection, theirs = multiprocessing.Pipe()
            with theirs:
                self._process = multiprocessing.get_context("fork").Process(target=serve, args=[theirs], daemon=True)
                self._process.start()
        self._connection.send((function, arguments))
        value, problem = None, f"no answer in {self._seconds:g} s"
        try:
            if self._connection.poll(self._seconds):
                value, problem = self._connection.recv()
        except EOFError:
            self._process.join()
            problem = f"its process ended with the status {self._process.exitcode}"
        if problem is None:
            return value
        self.stop()
        raise KilnError(problem)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self._connection.close()
        self._process = None
