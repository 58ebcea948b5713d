// Tells a browser that is too old so. This is the only script that one can be trusted to parse, so it is ES5.

(function () {
  var isRecent = false;
  try {
    isRecent = new RegExp("(?<=a)b") && "".toWellFormed && CSS.supports("selector(:has(a))") && CSS.supports("height", "1lh");
  } catch (error) {
    // Safari knows no lookbehind before 16.4.
  }
  if (isRecent) return;
  document.body.className = "too-old";
  document.getElementById("too-old").removeAttribute("hidden");
})();
