"""Send an audio file to `k2garb serve` over WebSocket, and print each turn's status and commands.

python client.py ws://127.0.0.1:2700 ../demo/clips/order.flac '{"lists": {"drink": ["coffee", "chai"]}}'
"""

import json
import os
import sys
from contextlib import suppress

import soundfile
from websockets import ConnectionClosed
from websockets.sync.client import connect


def main(url: str, path: str, config: str = "{}") -> None:
    token = os.environ.get("K2GARB_TOKEN")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with soundfile.SoundFile(path) as audio, connect(url, additional_headers=headers, proxy=None) as service:
        form = {"sample_rate": audio.samplerate, "channels": audio.channels}
        service.send(json.dumps({"config": form | json.loads(config)}))
        for block in audio.blocks(audio.samplerate // 10, dtype="int16"):
            show(exchange(service, block.tobytes()))
        show(exchange(service, '{"eof": 1}'))


def exchange(service, message: bytes | str) -> dict:
    """Return the one reply to a message. After an error the service has closed, and that is the reply."""
    with suppress(ConnectionClosed):
        service.send(message)
    return json.loads(service.recv(timeout=60))


def show(reply: dict) -> None:
    if "error" in reply:
        sys.exit(reply["error"])
    for turn in reply.get("turns", []):
        if turn["status"] == "rejected":
            print("rejected:", turn["reason"])
        for command in turn["commands"]:
            print(command["intent"], json.dumps(command["slots"]))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else sys.exit(__doc__)
