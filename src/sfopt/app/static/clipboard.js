// Copies a download to the clipboard, and reports the outcome as a notice.

// `url` is a promise, because it names the step that the queued events produce.
export async function copyDownload(url, notices) {
  const text = url.then(fetchText);
  try {
    // Safari permits a write only during the click, so the write starts before the text arrives.
    const blob = text.then((content) => new Blob([content], { type: "text/plain" }));
    const write = async () => navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    await Promise.all([blob, write().catch(async () => navigator.clipboard.writeText(await text))]);
    showNotice(notices, "Copied to the clipboard.", false);
  } catch (error) {
    showNotice(notices, `Nothing was copied: ${error.message}`, true);
  }
}

async function fetchText(url) {
  const response = await fetch(url);
  const text = await response.text();
  if (response.ok) return text;
  const errorPage = new DOMParser().parseFromString(text, "text/html");
  throw new Error(errorPage.querySelector("p")?.textContent ?? response.statusText);
}

function showNotice(notices, message, isError) {
  const notice = document.getElementById("notice-template").content.firstElementChild.cloneNode(true);
  notice.firstElementChild.textContent = message;
  notice.classList.toggle("error", isError);
  notices.replaceChildren(notice);
}
