const photoInput = byId("photo");
// Base64 turns three bytes into four, and the sentences need room too. A model sees a few hundred
// pixels a side, so sending more than these would only take time.
const MAX_PHOTO_BYTES = Math.min(4 * 2 ** 20, 0.7 * Number(pair.form.dataset.maxBytes));
const MAX_PHOTO_PIXELS = 16e6;
const SCALED_SIDE = 2048;

// The file that was last read, and a promise of its base64.
let photo = { file: undefined, encoded: "" };

// The field alone says which photo is chosen, since a browser may refill it without an event.
chosenPhoto = () => {
  const [file] = photoInput.files;
  if (file !== photo.file) {
    photo = { file, encoded: file ? readPhoto(file) : "" };
    byId("preview").hidden = true;
    byId("preview").removeAttribute("src");
    byId("remove").hidden = !file;
    byId("drop-hint").hidden = Boolean(file);
  }
  return photo.encoded;
};

async function readPhoto(file) {
  if (!file.size) throw new Error(`${file.name} is empty.`);
  const content = await smallEnough(file);
  const uri = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(content);
  });
  if (photo.file === file) byId("preview").src = uri;
  return uri.split(",").at(-1);
}

async function smallEnough(file) {
  // This turns the photo upright, as the server would. The server judges a file that is no photo.
  const bitmap = await createImageBitmap(file).catch(() => null);
  const pixels = bitmap ? bitmap.width * bitmap.height : 0;
  if (file.size <= MAX_PHOTO_BYTES && pixels <= MAX_PHOTO_PIXELS) return file;
  if (!bitmap) throw new Error(`${file.name} is too large to send, and cannot be read as a photo.`);
  const longest = Math.max(bitmap.width, bitmap.height);
  for (let side = Math.min(longest, SCALED_SIDE); side >= 16; side /= 2) {
    const size = [bitmap.width, bitmap.height].map((x) => Math.ceil((x * side) / longest));
    const pen = new OffscreenCanvas(...size).getContext("2d");
    pen.imageSmoothingQuality = "high";
    pen.drawImage(bitmap, 0, 0, ...size);
    const scaled = await pen.canvas.convertToBlob({ type: "image/jpeg", quality: 0.95 });
    if (scaled.size <= MAX_PHOTO_BYTES) return scaled;
  }
  throw new Error(`${file.name} is too large to send.`);
}

async function showPhoto() {
  const [file] = photoInput.files;
  try {
    await chosenPhoto();
  } catch (error) {
    if (photo.file === file) pair.fail(error.message);
  }
}

function choosePhoto(file) {
  const chosen = new DataTransfer();
  if (file) chosen.items.add(file);
  photoInput.files = chosen.files;
  pair.outdate();
  showPhoto();
}

function takePhoto(event, files) {
  if (!files.length) return;
  event.preventDefault();
  if (!byId("pair-panel").hidden) choosePhoto(files[0]);
}

const highlight = (dragging) => byId("drop-area").classList.toggle("dragging", dragging);
photoInput.addEventListener("change", showPhoto);
addEventListener("pageshow", () => setTimeout(showPhoto));
byId("preview").addEventListener("load", () => (byId("preview").hidden = false));
byId("remove").addEventListener("click", () => {
  choosePhoto(null);
  photoInput.focus();
});
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  highlight(true);
});
addEventListener("dragleave", () => highlight(false));
addEventListener("drop", (event) => {
  highlight(false);
  takePhoto(event, event.dataTransfer.files);
});
addEventListener("paste", (event) => {
  // Word processors copy text together with a picture of it.
  const isText = event.clipboardData.types.includes("text/plain");
  if (!(isText && event.target.matches("textarea"))) takePhoto(event, event.clipboardData.files);
});
