// An ordered queue of events. Each is sent from the step that the previous one produced, and stays
// queued until it has a reply. A step is immutable, so sending an event again is safe.
const RETRY_DELAY_MS = 1000;

export class EventQueue {
  #entries = [];
  #idleCallbacks = [];
  #socket;
  // Each event has its own socket, and the next one is opened in advance.
  #spareSocket = openSocket();
  #listener;

  // `listener` has buildMessage, onProgress, onReply, onConnectionChange and onBusyChange.
  constructor(listener) {
    this.#listener = listener;
  }

  get length() {
    return this.#entries.length;
  }

  // `event` may be a promise. `source` is passed to onReply.
  push(event, source) {
    if (this.#entries.push({ event, source }) === 1) this.#drain();
  }

  // Calls `callback` once every queued event has its reply.
  runWhenIdle(callback) {
    if (this.length) this.#idleCallbacks.push(callback);
    else callback();
  }

  stopCurrent() {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send("stop");
  }

  async #drain() {
    this.#listener.onBusyChange(true);
    while (this.length) {
      const { event, source } = this.#entries[0];
      const reply = await Promise.resolve(event).then(
        (resolved) => this.#sendUntilAnswered(resolved),
        (error) => ({ error: `The file could not be read: ${error.message}` }),
      );
      await this.#listener.onReply(reply, source).catch(reportError);
      this.#entries.shift();
    }
    this.#listener.onBusyChange(false);
    for (const callback of this.#idleCallbacks.splice(0)) this.runWhenIdle(callback);
  }

  async #sendUntilAnswered(event) {
    for (let attempt = 0; ; attempt++) {
      const reply = await this.#send(JSON.stringify(this.#listener.buildMessage(event)));
      // The first attempt can fail only because the spare socket went stale.
      if (reply || attempt) this.#listener.onConnectionChange(Boolean(reply));
      if (reply) return reply;
      if (attempt) await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  }

  // Resolves to the reply, or to null if the socket closes first.
  #send(message) {
    const socket = this.#spareSocket.readyState <= WebSocket.OPEN ? this.#spareSocket : openSocket();
    this.#socket = socket;
    return new Promise((resolve) => {
      socket.onopen = () => socket.send(message);
      if (socket.readyState === WebSocket.OPEN) socket.send(message);
      socket.onclose = ({ code }) => resolve(code === 1009 ? { error: "That text is too long." } : null);
      socket.onmessage = ({ data }) => {
        const reply = JSON.parse(data);
        if ("progress" in reply) return this.#listener.onProgress(reply.progress);
        resolve(reply);
        socket.close();
        this.#spareSocket = openSocket();
      };
    });
  }
}

function openSocket() {
  return new WebSocket(`ws://${location.host}/events`);
}
