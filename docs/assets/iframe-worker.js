// A page opened from disk may not start a Worker, and the search runs in one. This runs it in a hidden frame instead.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    constructor(url) {
      super();
      const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { hidden: true }));
      const script = Object.assign(frame.contentDocument.createElement("script"), { src: url });
      const loaded = new Promise((resolve) => (script.onload = resolve));
      const deliver = (target, data) => target.dispatchEvent(new MessageEvent("message", { data }));
      frame.contentWindow.postMessage = (data) => deliver(this, data);
      this.postMessage = (data) => loaded.then(() => deliver(frame.contentWindow, data));
      frame.contentDocument.head.append(script);
    }
  };
}
