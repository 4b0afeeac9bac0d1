const MATCHES_SHOWN = 5
const CHARS_BEFORE = 60
const CHARS_AFTER = 160

const box = document.getElementById("filter")
const bar = document.querySelector("nav")
const folded = (text) => text.normalize().toLowerCase()

// A session is found by its heading and by what was said in it; anything else by all of its text.
const items = [...document.querySelectorAll(".item")].map((element) => {
  const isSession = element.matches(".session")
  const messages = [...element.querySelectorAll(".said[id]")].map((message) => {
    const text = message.querySelector(".text").textContent.normalize()
    return { id: message.id, byUser: message.matches(".user"), text, folded: folded(text) }
  })
  const heading = isSession ? element.querySelector("summary") : element
  return { element, messages, heading: folded(heading.textContent) }
})

function typedWords() {
  return folded(box.value).split(/\s+/).filter(Boolean)
}

function patternOf(words) {
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
  return new RegExp(`(${escaped.join("|")})`, "gi")
}

function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties)
}

function excerpt(message, words) {
  const phrase = message.folded.indexOf(words.join(" "))
  const place = phrase < 0 ? message.folded.indexOf(words[0]) : phrase
  const start = Math.max(place - CHARS_BEFORE, 0)
  const end = place + CHARS_AFTER
  const link = make("a", { href: `#${message.id}` })
  link.append(make("b", { textContent: message.byUser ? "You: " : "Agent: " }), start ? "…" : "")
  message.text.slice(start, end).split(patternOf(words)).forEach((piece, index) => {
    link.append(index % 2 ? make("mark", { textContent: piece }) : piece)
  })
  link.append(end < message.text.length ? "…" : "")
  return link
}

function listMatches(list, found, words) {
  const phrase = words.join(" ")
  const rank = (message) => 2 * message.folded.includes(phrase) + message.byUser
  const best = found.sort((one, other) => rank(other) - rank(one)).slice(0, MATCHES_SHOWN)
  list.replaceChildren(...best.map((message) => excerpt(message, words)))
  if (found.length > best.length) {
    list.append(make("p", { className: "soft", textContent: `and ${found.length - best.length} more` }))
  }
}

function filter() {
  const words = typedWords()
  const holdsAll = (text) => words.every((word) => text.includes(word))
  let shown = 0
  for (const { element, messages, heading } of items) {
    const found = words.length ? messages.filter((message) => holdsAll(message.folded)) : []
    element.hidden = !found.length && !holdsAll(heading)
    shown += !element.hidden
    if (element.matches(".session")) {
      element.firstElementChild.open &&= !words.length
      listMatches(element.lastElementChild, found, words)
    }
  }
  document.getElementById("count").textContent = words.length ? `${shown} found` : ""
}

function highlight(target) {
  const words = typedWords()
  const node = target.querySelector(".text")?.firstChild
  const matches = words.length && node?.data ? [...node.data.matchAll(patternOf(words))] : []
  const ranges = matches.map((match) => {
    const range = new Range()
    range.setStart(node, match.index)
    range.setEnd(node, match.index + match[0].length)
    return range
  })
  CSS.highlights?.set("found", new Highlight(...ranges))
}

// It opens everything around the target, even if the filter was hiding it.
function reveal(id) {
  const target = document.getElementById(id)
  if (!target) return
  for (let around = target; around; around = around.parentElement) {
    around.hidden = false
    if (around.matches("details")) around.open = true
  }
  target.tabIndex = -1
  target.focus({ preventScroll: true })
  target.scrollIntoView()
  highlight(target)
}

box.addEventListener("input", () => {
  filter()
  scrollTo(0, Math.min(scrollY, document.querySelector("header").offsetHeight))
})
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== box) {
    event.preventDefault()
    box.focus({ preventScroll: true })
  } else if (event.key === "Escape") {
    box.value = ""
    filter()
  }
})
document.addEventListener("click", (event) => {
  const link = event.target.closest("a")
  if (link?.hash === location.hash) reveal(link.hash.slice(1)) // no hashchange will follow
})
addEventListener("hashchange", () => reveal(location.hash.slice(1)))

function measureBar() {
  document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`)
}
new ResizeObserver(measureBar).observe(bar)
measureBar()
reveal(location.hash.slice(1))
