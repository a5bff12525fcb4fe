import threading

import pytest

import gaintree as gt
from gaintree.language import speaking
from gaintree.serving.output import OutputFile
from gaintree.serving.server import Server
from gaintree.serving.session import Session


@pytest.fixture
def serve(tmp_path):
    """Starts an editor's server on loopback, and gives its address and its session."""
    running = []

    def start(data, target=None, lang="en", **options):
        with speaking(lang):
            session = Session(gt.edit(data, target, **options), OutputFile(tmp_path / "model.json"))
            server = Server(session)
        running.append((server, threading.Thread(target=server.run)))
        running[-1][1].start()
        return server.address, session

    yield start
    for server, thread in running:
        server.stop()
        thread.join()
