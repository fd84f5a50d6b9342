// The operator's own call: the Talk button, the text box, mute and hang-up.

import { Call } from "../browser/longcall.js";
import { request } from "./api.js";
import { find } from "./dom.js";
import { Journal } from "./journal.js";

const [start, hangUp, mute, text] = ["#start", "#hang-up", "#mute", "#text"].map(find);
const RECONNECTING = new Error("The connection has dropped. The call will go on as soon as it is back.");

/** `show` is given the call's journal whenever the operator turns to it. Gives a way to hang up. */
export function setUpComposer({ show, onProblem }) {
  let call = null;
  let journal = null;

  function begin(audio, firstMessage) {
    const own = new Call(async () => (await request("console/token", "POST")).token, { audio });
    if (firstMessage) own.type(firstMessage);
    [call, journal] = [own, follow(own)];
    own.addEventListener("state", () => {
      showButtons(own);
      onProblem(own.state === "reconnecting" ? RECONNECTING : null);
    });
    onProblem(null);
    show(journal);
    own.start().catch((error) => {
      if (!own.id) text.value ||= firstMessage ?? "";
      onProblem(error);
    });
  }

  start.onclick = () => begin(true);
  hangUp.onclick = () => call.hangUp();
  mute.onclick = () => {
    mute.ariaPressed = mute.ariaPressed !== "true";
    call.mute(mute.ariaPressed === "true");
  };
  text.oninput = () => call?.typing();
  find("#composer").onsubmit = (event) => {
    event.preventDefault();
    const message = text.value.trim();
    if (!message) return;
    try {
      if (call && call.state !== "ended") call.type(message);
      else begin(false, message);
      text.value = "";
      onProblem(null);
      show(journal);
    } catch (error) {
      onProblem(error);
    }
  };
  return () => call?.hangUp();
}

function follow(call) {
  const journal = new Journal();
  const title = call.audio ? "Your spoken call" : "Your typed call";
  call.addEventListener("entries", ({ detail }) => journal.add(detail.entries, detail.now));
  call.addEventListener("saying", ({ detail }) => journal.change({ caption: detail.text }));
  call.addEventListener("state", () => {
    const { id, state } = call;
    const running = state !== "ended";
    journal.change(id || running ? { id, running, state, title } : { running, state: "", title: "" });
  });
  return journal;
}

function showButtons(call) {
  const over = call.state === "ended";
  const focused = [start, hangUp, mute].find((button) => button === document.activeElement);
  [start.hidden, hangUp.hidden, mute.hidden] = [!over, over, over || !call.audio];
  mute.disabled = call.state === "connecting";
  if (over) mute.ariaPressed = "false";
  if (focused?.hidden) (over ? start : hangUp).focus();
  text.placeholder = over || call.audio ? "or type a message" : "Type a message";
}
