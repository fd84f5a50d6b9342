// One call to the longcall server that this file came from. It has no imports, so that any site can load it.

const SILENT_MS = 8000; // the server sends something every two seconds
const GATHER_MS = 2000;
const RETRY_MS = 45000;
const TYPING_MS = 3000;
const MOST_CHARACTERS = 2000;

const PROBLEMS = {
  insecure: "Browsers allow a microphone only on https:// or localhost. Open the page that way, or type instead.",
  no_webrtc: "This browser has WebRTC switched off. Use another, or type instead.",
  microphone_refused: "The microphone is blocked. Allow it in the browser's settings for this site, or type instead.",
  no_microphone: "No microphone could be opened. Check that one is plugged in and free, or type instead.",
  no_audio: "The audio could not get through the network. Try another network, or type instead.",
  busy: "The agent cannot take another call just now. Try again in a moment.",
  refused: "This call's token has expired or been used. Start a new call.",
  unreachable: "The server cannot be reached. Check your connection, and try again.",
  lost: "The connection was lost, and the call could not be resumed. Start a new call.",
  idle: "The call was ended because nothing was typed for a long time.",
  too_long: `A message can have at most ${MOST_CHARACTERS} characters. Shorten it, and send it again.`,
};
const WORTH_RETRYING = ["busy", "no_audio", "unreachable"];

export class CallProblem extends Error {
  constructor(code, message = PROBLEMS[code]) {
    super(message);
    this.code = code;
  }
}

export class Call extends EventTarget {
  state = "new";
  id = null;
  #token;
  #resume = null;
  #microphone = null;
  #speaker = null;
  #socket = null;
  #peer = null;
  #unsent = [];
  #typingAt = -Infinity;
  #leave = () => this.hangUp();

  /** `token` is a visitor's token, or a function that fetches one once the microphone has been allowed. */
  constructor(token, { audio = true } = {}) {
    super();
    this.#token = token;
    this.audio = audio;
  }

  /** Resolves with how the call ended, or rejects with a CallProblem if that was by nobody's choice. */
  async start() {
    if (this.state !== "new") throw new Error("A Call can be started once.");
    addEventListener("pagehide", this.#leave);
    try {
      this.#become("connecting");
      if (this.audio) this.#microphone = await openMicrophone();
      return await this.#hold(typeof this.#token === "function" ? await this.#token() : this.#token);
    } finally {
      removeEventListener("pagehide", this.#leave);
      this.#release();
    }
  }

  type(text) {
    if (text.length > MOST_CHARACTERS) throw new CallProblem("too_long");
    this.#typingAt = -Infinity;
    if (this.state === "connected") this.#send({ type: "text", text });
    else this.#unsent.push(text);
  }

  /** Call it at each key: the agent compacts its memory meanwhile, and does not take the caller for silent. */
  typing() {
    if (this.state !== "connected" || performance.now() - this.#typingAt < TYPING_MS) return;
    this.#typingAt = performance.now();
    this.#send({ type: "typing" });
  }

  mute(muted) {
    for (const track of this.#microphone?.getTracks() ?? []) track.enabled = !muted;
  }

  hangUp() {
    this.#send({ type: "bye" });
    this.#release();
  }

  async #hold(token) {
    let giveUpAt = 0;
    for (let wait = 200; this.state !== "ended"; wait = Math.min(2 * wait, 2000)) {
      try {
        return await this.#connect(this.#resume ?? token);
      } catch (problem) {
        if (this.state === "ended") break;
        if (!this.#resume) throw problem;
        if (!WORTH_RETRYING.includes(problem.code)) throw problem.code === "refused" ? new CallProblem("lost") : problem;
        if (this.state === "connected") [giveUpAt, wait] = [Date.now() + RETRY_MS, 200];
        if (Date.now() > giveUpAt) throw new CallProblem("lost");
        this.#become("reconnecting");
      } finally {
        this.#peer?.close();
        this.#socket?.close();
      }
      await pause(wait * (0.5 + Math.random()));
    }
    return "caller_left";
  }

  /** One socket and one peer connection, until either is lost or the call is over. */
  #connect(token) {
    const url = new URL("../browser/call", import.meta.url);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(url));
    let watchdog;
    return new Promise((resolve, reject) => {
      const lose = () => reject(new CallProblem("unreachable"));
      watchdog = setTimeout(lose, SILENT_MS);
      socket.onclose = lose;
      socket.onopen = () => {
        if (this.state === "ended") resolve("caller_left");
        else this.#send({ type: "hello", token, audio: this.audio });
      };
      socket.onmessage = ({ data }) => {
        clearTimeout(watchdog);
        watchdog = setTimeout(lose, SILENT_MS);
        const message = JSON.parse(data);
        if (message.type === "ended") resolve(message.how);
        else if (message.type === "problem") reject(new CallProblem(message.code, message.message));
        else this.#receive(message, reject).catch(() => reject(new CallProblem("no_audio")));
      };
    }).finally(() => {
      clearTimeout(watchdog);
      socket.onmessage = null;
    });
  }

  async #receive({ type, ...detail }, fail) {
    if (type === "ping") this.#send({ type: "pong" });
    else if (["said", "saying", "entries"].includes(type)) this.dispatchEvent(new CustomEvent(type, { detail }));
    else if (this.state === "ended") this.#send({ type: "bye" });
    else if (type === "ice") await this.#offer(detail.servers, fail);
    else if (type === "answer") await this.#peer.setRemoteDescription({ type, sdp: detail.sdp });
    else if (type === "started") {
      [this.id, this.#resume] = [detail.id, detail.resume];
      for (const text of this.#unsent.splice(0)) this.#send({ type: "text", text });
      this.#become("connected");
    }
  }

  async #offer(iceServers, fail) {
    const peer = (this.#peer = new RTCPeerConnection({ iceServers }));
    let silence;
    peer.addTrack(this.#microphone.getAudioTracks()[0]);
    peer.ontrack = ({ track }) => {
      this.#speaker ??= Object.assign(new Audio(), { autoplay: true });
      this.#speaker.srcObject = new MediaStream([track]);
      this.dispatchEvent(new CustomEvent("audio", { detail: { stream: this.#speaker.srcObject } }));
    };
    peer.onconnectionstatechange = () => {
      clearTimeout(silence);
      // "disconnected" may pass by itself, and "failed" comes only much later.
      const wait = { disconnected: 2000, failed: 500 }[peer.connectionState];
      if (wait !== undefined) silence = setTimeout(() => fail(new CallProblem("no_audio")), wait);
    };
    const gathered = new Promise((resolve) => (peer.onicecandidate = ({ candidate }) => candidate || resolve()));
    await peer.setLocalDescription();
    // With no STUN or TURN server the browser has only local addresses, and the server learns those by itself.
    if (iceServers.length) await Promise.race([gathered, pause(GATHER_MS)]);
    if (peer === this.#peer) this.#send({ type: "offer", sdp: peer.localDescription.sdp });
  }

  #send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  #release() {
    for (const track of this.#microphone?.getTracks() ?? []) track.stop();
    if (this.#speaker) this.#speaker.srcObject = null;
    this.#become("ended");
  }

  #become(state) {
    if (state === this.state) return;
    this.state = state;
    this.dispatchEvent(new CustomEvent("state", { detail: { state } }));
  }
}

async function openMicrophone() {
  if (!isSecureContext) throw new CallProblem("insecure");
  if (!globalThis.RTCPeerConnection || !navigator.mediaDevices) throw new CallProblem("no_webrtc");
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: true, channelCount: 1 } });
  } catch (error) {
    const refused = ["NotAllowedError", "SecurityError"].includes(error.name);
    throw new CallProblem(refused ? "microphone_refused" : "no_microphone");
  }
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
