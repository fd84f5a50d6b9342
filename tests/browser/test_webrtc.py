"""The parts of a peer that need no network."""

import asyncio
import hmac
import time
from argparse import Namespace
from base64 import b64decode
from types import SimpleNamespace

import numpy as np
import pytest
from aiortc.codecs.opus import OpusDecoder
from aiortc.jitterbuffer import JitterFrame
from aiortc.rtp import RtpPacket
from pipecat.frames.frames import InputAudioRawFrame, InterruptionFrame, VADUserStartedSpeakingFrame

from longcall.errors import LongcallError
from longcall.reply import Reply
from longcall_voice.call import CHUNK_SECONDS, run_call
from longcall_voice.channels.browser_socket import Signal
from longcall_voice.channels.browser_talk import Talk
from longcall_voice.channels.webrtc import PeerTransport, open_peer, vetted
from longcall_voice.channels.webrtc_audio import RATE, PacketOrder, Speaker
from longcall_voice.server.console.options import ice_settings
from longcall_voice.speech.vad import SharedSileroAnalyzer, load_silero
from longcall_voice.stages.frames import PlayFrame, TypingFrame
from longcall_voice.stages.playout import PlayoutStage
from longcall_voice.stages.track import Track
from virtual_call import Call

TONE = (9000 * np.sin(2 * np.pi * 400 * np.arange(60 * RATE) / RATE)).astype(np.int16)


def decoded(decoder, packet):
    (frame,) = decoder.decode(JitterFrame(bytes(packet), packet.pts))
    return frame.to_ndarray()[0, ::2]


@pytest.fixture
async def peer(stack):
    return await stack.enter_async_context(open_peer([]))


@pytest.fixture
async def transport(peer):
    """With playout in front of it, and nobody at the other end."""
    transport = PeerTransport(peer, lambda reply: None)
    running = asyncio.create_task(
        run_call(transport, [PlayoutStage(CHUNK_SECONDS, SharedSileroAnalyzer(load_silero()))], RATE)
    )
    await transport.started.wait()
    yield transport
    await peer.disconnect()
    await running


async def test_a_barge_in_stops_the_audio_that_was_sent_ahead(peer, transport):
    decoder = OpusDecoder()

    async def sounds():
        return decoded(decoder, await peer.speaker.recv()).max() > 2000

    handled = asyncio.Queue()
    transport.output().add_event_handler("on_after_process_frame", lambda _, frame: handled.put_nowait(frame))
    track = Track(Reply(text="Aah.", done=True), RATE)
    track.add("Aah.", TONE.tobytes())
    await transport.input().push_frame(PlayFrame(track))
    while not await sounds():
        pass
    await transport.input().push_frame(VADUserStartedSpeakingFrame())
    while not isinstance(await handled.get(), InterruptionFrame):
        pass
    await sounds()  # the codec is a few milliseconds behind
    assert not await sounds()


async def test_typing_in_a_spoken_call_reaches_its_stages(peer):
    messages = asyncio.Queue()
    messages.put_nowait(Signal(type="typing"))

    def leave_at_typing(_, frame):
        if isinstance(frame, TypingFrame):
            messages.put_nowait(Signal(type="bye"))

    def speak(transport):
        transport.output().add_event_handler("on_after_process_frame", leave_at_typing)
        return run_call(transport, [], RATE)

    talk = Talk(SimpleNamespace(receive=messages.get), Call("").conversation, operator=False)
    await asyncio.wait_for(talk.by_voice(peer, speak), 30)
    assert talk.hung_up


async def test_audio_that_comes_faster_than_it_can_be_spoken_ends_the_connection(peer, transport):
    for seconds, lost in ((5, False), (60, True)):
        await transport.input().push_frame(InputAudioRawFrame(bytes(2 * RATE * seconds), RATE, 1))
        assert peer.lost.is_set() == lost


async def test_the_speaker_sends_a_packet_of_its_sound_for_every_twenty_milliseconds():
    speaker, decoder = Speaker(), OpusDecoder()
    speaker.add(TONE[: RATE // 5].tobytes())
    packets = [await speaker.recv() for _ in range(10)]
    assert [packet.pts * packet.time_base * 50 for packet in packets] == list(range(10))
    heard = np.concatenate([decoded(decoder, packet) for packet in packets])
    assert np.abs(np.fft.rfft(heard)).argmax() * 5 == 400


async def test_no_stun_server_is_used_by_default(peer):
    gatherer = peer.pc.addTransceiver("audio").sender.transport.transport.iceGatherer
    assert (gatherer._connection.stun_server, gatherer._connection.turn_server) == (None, None)


async def test_aiortc_still_keeps_its_jitter_buffer_where_it_is_replaced(peer):
    receiver = peer.pc.addTransceiver("audio").receiver
    names = set(vars(receiver))
    PacketOrder().install(receiver)
    assert set(vars(receiver)) == names


@pytest.mark.parametrize(
    ("arriving", "released"),
    [
        ([1, 2, 3], [[1], [2], [3]]),
        ([1, 3, 2, 2, 4], [[1], [], [2, 3], [], [4]]),
        ([1, 3, 4, 5, 6, 2, 7], [[1], [], [], [], [3, 4, 5, 6], [], [7]]),
        ([65534, 0, 65535, 1], [[65534], [], [65535, 0], [1]]),
        ([9000, 1, 2, 3, 4, 5], [[9000], [], [], [], [1, 2, 3, 4], [5]]),
    ],
)
def test_packets_wait_only_behind_a_missing_one(arriving, released):
    order = PacketOrder()
    packets = [RtpPacket(sequence_number=number, timestamp=number, payload=b"x") for number in arriving]
    assert [[frame.timestamp for frame in order.add(packet)[1]] for packet in packets] == released


def test_an_offer_cannot_name_an_address_inside_the_servers_network():
    """Only text is handled here."""
    inside = [
        "127.0.0.1",
        "10.0.0.5",
        "169.254.1.1",
        "::1",
        "::ffff:10.0.0.5",
        "224.0.0.251",
        "a.local",
        "db",
        "",
    ]
    lines = [f"a=candidate:1 1 udp 1 {host} 5000 typ host" for host in [*inside, *["93.184.215.14"] * 50]]
    kept = vetted("\n".join(["v=0", "m=audio 9", *lines, "a=end-of-candidates"])).splitlines()
    assert kept == ["v=0", "m=audio 9", *lines[-16:]]


def test_a_turn_secret_gives_a_credential_that_expires(monkeypatch):
    monkeypatch.setenv("LONGCALL_TURN_SECRET", "shared\n")
    stun, turn = ice_settings(
        Namespace(stun=["stun:a.test"], turn=["turns:b.test:443?transport=tcp"])
    ).servers()
    assert stun == {"urls": "stun:a.test"}
    assert 0 < int(turn["username"].partition(":")[0]) - time.time() <= 6 * 3600
    assert b64decode(turn["credential"]) == hmac.digest(b"shared", turn["username"].encode(), "sha1")


@pytest.mark.parametrize(
    ("stun", "turn", "remedy"),
    [
        (["a.test:3478"], [], "stun:example.com"),
        (["stun://a.test"], [], "stun:example.com"),
        (["turn:a.test"], [], "stun:example.com"),
        ([], ["turn:me:hunter2@a.test"], "turn:example.com"),
        ([], ["turn:a.test"], "LONGCALL_TURN_SECRET"),
    ],
)
def test_wrong_ice_settings_get_the_remedy(stun, turn, remedy):
    with pytest.raises(LongcallError, match=remedy) as raised:
        ice_settings(Namespace(stun=stun, turn=turn))
    assert "hunter2" not in str(raised.value)
