// Readability.js on linkedom: the seconds for one pass over the pages on stdin.
const { readFileSync } = require("node:fs");
const { Readability } = require("@mozilla/readability");
const { parseHTML } = require("linkedom");

function onePass(pages, url) {
  const start = performance.now();
  for (const page of pages) {
    new Readability(parseHTML(page, { location: new URL(url) }).document).parse();
  }
  return (performance.now() - start) / 1000;
}

const job = JSON.parse(readFileSync(0, "utf8"));
console.log(Math.min(...Array.from({ length: job.passes }, () => onePass(job.pages, job.url))));
