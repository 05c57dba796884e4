// Sets the document that robustlab/report/document/content.py composes.
#let report = json("document.json")
#let accent = rgb("#0B4F8A")
#let muted = rgb("#5A6270")

#set document(title: report.title)
#set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 10.5pt, lang: "en", hyphenate: false)
#set par(leading: 0.6em)
#set list(indent: 2pt, spacing: 0.85em, marker: text(accent)[•])
#set page(
  paper: "a4",
  margin: (x: 20mm, top: 20mm, bottom: 22mm),
  footer: context text(8.5pt, muted, grid(
    columns: (1fr, auto),
    report.maker, counter(page).display("1 / 1", both: true),
  )),
)
#show "†": set text(font: "DejaVu Sans", size: 0.75em, weight: "regular", baseline: -0.2em)
#set heading(numbering: (number) => [#number#h(0.4em)])
#show heading: set text(13pt, accent)
#show heading: set block(above: 1.7em, below: 0.9em)

// A long name without spaces may break anywhere rather than run off the page.
#let breakable(words, over: 32) = words.replace(
  regex("[^\s+-]{" + str(over) + ",}"),
  long => long.text.clusters().join(sym.zws),
)

#let caption(item) = text(9pt)[
  #strong(item.label + ".") #breakable(item.title + ".") #text(muted, breakable(item.note))
]

#let entry(cell, stacked: false, heading: false) = table.cell(
  fill: if cell.fill != none { rgb(cell.fill) },
  {
    if cell.sign != "" { text(7pt, rgb(cell.colour), font: "DejaVu Sans", cell.sign + "\u{a0}") }
    text(weight: if cell.strong or heading { "bold" } else { "regular" }, breakable(cell.text, over: 18))
    if cell.detail != "" {
      if stacked { linebreak() } else { " " }
      box(text(7.5pt, muted, cell.detail))
    }
  },
)

#let tabulate(item) = block(breakable: item.rows.len() > 12, above: 1.5em, below: 1.5em, {
  block(sticky: item.rows.len() > 0, below: 0.7em, caption(item))
  set text(9pt)
  set par(leading: 0.4em)
  let count = item.header.len()
  let longest(at) = calc.max(..(item.header, ..item.rows).map(row => row.at(at).text.len()))
  // Spare width goes to the columns of long phrases or, if there are none, to the numbers.
  let long = range(item.label_columns).filter(at => longest(at) > 48)
  let wide = if long.len() > 0 and count <= 6 and not item.stacked { long } else { range(item.label_columns, count) }
  if item.rows.len() > 0 { table(
    columns: range(count).map(at => if at in wide { 1fr } else if longest(at) > 32 { 2fr } else { auto }),
    align: (x, _) => horizon + if x < item.label_columns { left } else { center },
    inset: (x, _) => (left: 4pt, right: if x < item.label_columns { 9pt } else { 4pt }, y: 4pt),
    stroke: (_, y) => (bottom: if y == 0 { 0.5pt } else { 0.3pt + luma(215) }),
    table.header(table.hline(stroke: 0.8pt), ..item.header.map(entry.with(heading: true))),
    ..item.rows.flatten().map(entry.with(stacked: item.stacked)),
    table.hline(stroke: 0.8pt),
  ) }
})

#let picture(item) = image(bytes(item.svg), format: "svg", alt: item.title)

#let kicker(words) = text(9pt, accent, tracking: 1pt, upper(words))

#let contents(section) = {
  if section.headline != "" {
    block(fill: rgb("#EEF4FA"), inset: 10pt, width: 100%, radius: 3pt, text(13pt, weight: "bold", breakable(section.headline)))
  }
  for doubt in section.doubts {
    block(
      fill: rgb("#FDF4E3"), stroke: (left: 2.5pt + rgb("#B86E00")), inset: (x: 10pt, y: 6pt), width: 100%, above: 0.6em,
      [*Take care.* #breakable(doubt)],
    )
  }
  if section.bullets.len() > 0 { list(..section.bullets.map(breakable)) }
  for paragraph in section.paragraphs { par(justify: true, breakable(paragraph)) }
  for row in section.rows {
    if "svg" in row.first() {
      block(breakable: false, above: 1.2em, below: 1.4em, grid(
        columns: if row.first().half { (3.25in,) * row.len() } else { (1fr,) },
        column-gutter: 1fr,
        row-gutter: 0.4em,
        ..row.map(item => align(bottom, picture(item))),
        ..row.map(caption),
      ))
    } else {
      tabulate(row.first())
    }
  }
  if section.code != "" {
    block(fill: luma(246), inset: 9pt, width: 100%, radius: 3pt, text(9pt, raw(section.code, lang: "toml", block: true)))
  }
}

#let masthead = {
  kicker("Robustness report")
  block(above: 0.9em, below: 1.1em, text(21pt, weight: "bold", breakable(report.title)))
  text(muted, report.facts)
  v(-0.4em)
  line(length: 100%, stroke: 0.8pt + accent)
}

// A long verdict is set smaller rather than run on to a second page.
#let on-one-page(body) = layout(room => {
  let fits(factor) = measure(block(width: room.width / factor, body)).height * factor <= room.height
  let factor = (1, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7).find(fits)
  if factor == none { body } else {
    scale(factor * 100%, reflow: true, origin: top + left, block(width: room.width / factor, body))
  }
})

#let verdicts = report.sections.filter(section => section.key == "findings")
#let appendix = report.sections.filter(section => section.key != "findings")

#if verdicts.len() > 0 {
  on-one-page(masthead + contents(verdicts.first()))
  if appendix.len() > 0 {
    pagebreak(weak: true)
    kicker("Appendix")
  }
} else { masthead }

#for section in appendix {
  heading(section.title)
  contents(section)
}
