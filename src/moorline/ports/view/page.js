const MATCHES_SHOWN = 5
const CHARS_BEFORE = 60
const CHARS_AFTER = 160
const DAY = /^(\d{4}-)?\d\d-\d\d$/ // such as 2026-03-05 or 03-05

const box = document.getElementById("filter")
const bar = document.querySelector("nav")
const folds = [...document.querySelectorAll("details")]
const unabridged = new Set() // the places in `items` of the sessions that list every match
const spaced = (text) => text.normalize().replace(/\s+/g, " ")
const folded = (text) => spaced(text).toLowerCase()

// A session is found by its heading, messages, commits and files; anything else by all its text.
const items = [...document.querySelectorAll(".item")].map((element) => {
  const messages = [...element.querySelectorAll(".said[id], .change")].map((message) => {
    const text = spaced(message.querySelector(".text").textContent)
    const label = message.dataset.label ?? message.querySelector("b").textContent
    const date = message.querySelector("time").textContent
    return { id: message.id, label, date, text, folded: text.toLowerCase() }
  })
  const heading = element.matches(".session") ? element.querySelector("summary") : element
  return { element, messages, heading: folded(`${heading.textContent} ${element.dataset.also ?? ""}`) }
})

const sections = [...document.querySelectorAll("section:has(.item)")].map((element) => {
  const notice = make("p", { className: "soft unmatched", textContent: "Nothing here matches.", hidden: true })
  element.append(notice)
  return { element, notice }
})

// What is in quotes counts as one word, even before the closing quote is typed.
function typedWords() {
  const found = [...folded(box.value).matchAll(/["“”]([^"“”]*)["“”]?|[^\s"“”]+/g)]
  return found.map(([word, phrase]) => (phrase ?? word).trim()).filter(Boolean)
}

function patternOf(words) {
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s+"))
  return new RegExp(`(${escaped.join("|")})`, "gi")
}

function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties)
}

function excerpt(message, words) {
  const places = [words.join(" "), ...words].map((word) => message.folded.indexOf(word))
  const place = places.find((found) => found >= 0) ?? 0
  const start = Math.max(place - CHARS_BEFORE, 0)
  const end = place + CHARS_AFTER
  const link = make("a", { href: `#${message.id}` })
  link.append(make("b", { textContent: `${message.label}: ` }), start ? "…" : "")
  message.text.slice(start, end).split(patternOf(words)).forEach((piece, index) => {
    link.append(index % 2 ? make("mark", { textContent: piece }) : piece)
  })
  link.append(end < message.text.length ? "…" : "")
  return link
}

function listMatches(place, found, words) {
  const list = items[place].element.lastElementChild
  const phrase = words.join(" ")
  const rank = (message) => 2 * message.folded.includes(phrase) + (message.label === "You")
  found.sort((one, other) => rank(other) - rank(one))
  const best = unabridged.has(place) ? found : found.slice(0, MATCHES_SHOWN)
  list.replaceChildren(...best.map((message) => excerpt(message, words)))
  if (found.length > best.length) {
    const more = make("button", { textContent: `and ${found.length - best.length} more` })
    more.addEventListener("click", () => {
      unabridged.add(place)
      listMatches(place, found, words)
      list.children[MATCHES_SHOWN].focus({ preventScroll: true })
    })
    list.append(more)
  }
}

function filter() {
  const words = typedWords()
  const holds = (message, word) => message.folded.includes(word) || (DAY.test(word) && message.date.includes(word))
  let shown = 0
  items.forEach(({ element, messages, heading }, place) => {
    const found = words.length ? messages.filter((message) => words.every((word) => holds(message, word))) : []
    element.hidden = !found.length && !words.every((word) => heading.includes(word))
    shown += !element.hidden
    if (element.matches(".session")) {
      element.firstElementChild.open &&= !words.length
      listMatches(place, found, words)
    }
  })
  document.getElementById("count").textContent = words.length ? `${shown} found` : ""
  noteEmptySections()
}

function noteEmptySections() {
  for (const { element, notice } of sections) notice.hidden = Boolean(element.querySelector(".item:not([hidden])"))
}

// It returns the range of the best match: the words as a phrase, or else the first of them.
function highlight(target) {
  const words = typedWords()
  const node = target.matches(".said, .change") && target.querySelector(".text").firstChild
  const rangesOf = (wanted) =>
    [...node.data.matchAll(patternOf(wanted))].map((match) => {
      const range = new Range()
      range.setStart(node, match.index)
      range.setEnd(node, match.index + match[0].length)
      return range
    })
  const ranges = words.length && node ? rangesOf(words) : []
  CSS.highlights?.set("found", new Highlight(...ranges))
  return ranges.length ? (rangesOf([words.join(" ")])[0] ?? ranges[0]) : null
}

// It opens everything around the target, even if the filter was hiding it.
function reveal(id) {
  const target = document.getElementById(id)
  if (!target) return
  for (let around = target; around; around = around.parentElement) {
    around.hidden = false
    if (around.matches("details")) around.open = true
  }
  noteEmptySections()
  // An open session's heading stays under the bar, and must not cover the target.
  const heading = target.parentElement.closest(".session > details")?.firstElementChild
  document.documentElement.style.setProperty("--heading", `${heading?.offsetHeight ?? 0}px`)
  target.tabIndex = -1
  target.focus({ preventScroll: true })
  target.scrollIntoView()
  const match = highlight(target)?.getBoundingClientRect()
  if (match?.bottom > innerHeight) scrollBy(0, match.top - innerHeight / 2)
}

// Following a link opens folds and moves the page, so Back needs a record of how it was.
function rememberPlace() {
  history.replaceState({
    typed: box.value,
    unabridged: [...unabridged],
    hidden: items.map(({ element }) => element.hidden),
    open: folds.map((fold) => fold.open),
    scroll: scrollY,
  }, "")
}

function arrive() {
  const place = history.state
  // A page that was written anew has other folds than those on record.
  if (place?.open.length !== folds.length) return reveal(location.hash.slice(1))
  box.value = place.typed
  unabridged.clear()
  place.unabridged.forEach((one) => unabridged.add(one))
  filter()
  items.forEach(({ element }, index) => (element.hidden = place.hidden[index]))
  folds.forEach((fold, index) => (fold.open = place.open[index]))
  noteEmptySections()
  scrollTo(0, place.scroll)
}

box.addEventListener("input", () => {
  unabridged.clear()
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
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return
  event.preventDefault() // the browser would scroll after we do, to the top of a long message
  rememberPlace()
  if (link.hash === location.hash) history.pushState(null, "")
  else location.hash = link.hash
  arrive()
})
// A session that is closed from deep inside would leave the reader far below it.
for (const heading of document.querySelectorAll(".session > details > summary")) {
  heading.addEventListener("click", () => {
    const session = heading.parentElement
    if (session.open && session.getBoundingClientRect().top < 0) session.scrollIntoView()
  })
}
history.scrollRestoration = "manual"
addEventListener("popstate", arrive)

function measureBar() {
  document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`)
}
new ResizeObserver(measureBar).observe(bar)
measureBar()
arrive()
