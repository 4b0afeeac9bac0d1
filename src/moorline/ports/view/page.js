const box = document.getElementById("filter")
const items = [...document.querySelectorAll(".item")].map((item) => [item, item.textContent.toLowerCase()])

function filter() {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean)
  let shown = 0
  for (const [item, text] of items) {
    item.hidden = !words.every((word) => text.includes(word))
    shown += !item.hidden
  }
  document.getElementById("count").textContent = words.length ? `${shown} of ${items.length}` : ""
}

box.addEventListener("input", filter)
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== box) {
    event.preventDefault()
    box.focus()
  } else if (event.key === "Escape") {
    box.value = ""
    filter()
  }
})
// A link to a note opens it, even if the filter was hiding it.
addEventListener("hashchange", () => {
  const target = document.getElementById(location.hash.slice(1))
  if (target?.matches("details")) {
    target.hidden = false
    target.open = true
    target.querySelector("summary").focus()
  }
})
