// Drives the live page in Chromium, during real waits. Usage: node check.js TUPLOCK CHROMIUM FOLDER_FOR_SCREENSHOTS

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import pg from "pg";
import { chromium } from "playwright-core";

const [tuplock, executablePath, folder] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
/** @type {string[]} */
const complaints = [];
page.on("dialog", (dialog) => complaints.push(`a script ran: ${dialog.message()}`));
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (message) => message.text().includes("Content Security") && complaints.push(message.text()));
page.on("request", (request) => /^(http:\/\/127\.0\.0\.1:|data:)/.test(request.url()) || complaints.push(request.url()));

/**
 * Starts a server, opens its page, and stops it when `work` has ended.
 * @param {string[]} args
 * @param {(url: string) => Promise<void>} work
 */
async function withServer(args, work) {
  const server = spawn(tuplock, args, { stdio: ["ignore", "pipe", "ignore"] });
  try {
    let url = "";
    for await (const line of createInterface(server.stdout)) {
      url ||= line.match(/postgresql:\S+/)?.[0] ?? "";
      const address = line.match(/http:\S+/)?.[0];
      if (!address) continue;
      await page.goto(address);
      return await work(url);
    }
    assert.fail("the server did not start");
  } finally {
    server.kill();
  }
}

/**
 * @param {string} connectionString
 * @param {string} name
 */
async function connect(connectionString, name) {
  const client = new pg.Client({ connectionString, application_name: name });
  // The server is stopped under it.
  client.on("error", () => {});
  await client.connect();
  return client;
}

/**
 * Waits until a part of the page has this text.
 * @param {string} selector
 * @param {string} hasText
 */
const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** @param {string} name */
const shoot = (name) => page.screenshot({ path: `${folder}/${name}.png`, fullPage: true });

await withServer(["serve", "--port", "0", "--web", "0", "-c", "max_connections=250"], async (url) => {
  await see("#now", "Nobody is waiting");
  await shoot("empty");

  const [a, b] = [await connect(url, "payment"), await connect(url, "refund")];
  const table = '"<script>alert(1)</script>"';
  await a.query(`CREATE TABLE ${table} (id int PRIMARY KEY, note text); INSERT INTO ${table} VALUES (1), (2)`);
  const locking = `UPDATE ${table} SET note = '<script>alert(2)</script><img src=x onerror=alert(3)>' WHERE id = 1`;
  await a.query("BEGIN");
  await a.query(locking);
  await a.query("SELECT 1");
  await b.query(`BEGIN; SET LOCAL deadlock_timeout = '1h'; DELETE FROM ${table} WHERE id = 2`);
  const survivor = b.query(`DELETE FROM ${table} WHERE id = 1`);
  await see("#now pre", locking);
  await see("#queues", `row (id)=(1) of ${table}`);
  assert.equal(await page.locator("#graph .solid").count(), 1);

  // The keyboard alone pauses the page and opens the rows.
  await page.keyboard.press("Tab");
  await page.keyboard.press("Space");
  await see("#status", "Paused");
  await page.keyboard.press("Space");
  await page.getByRole("link", { name: "open rows" }).focus();
  await page.waitForResponse(page.url());
  await page.keyboard.press("Enter");
  await see("#rows table", "KEYS_UPDATED");
  await shoot("wait");

  await assert.rejects(a.query(`DELETE FROM ${table} WHERE id = 2`), { code: "40P01" });
  await survivor;
  await see("#deadlocks .story", locking);
  await see("#deadlocks .victim", "payment");
  assert.equal(await page.locator("main script, main img").count(), 0);
  await page.emulateMedia({ colorScheme: "dark" });
  await shoot("deadlock");
  await page.emulateMedia({ colorScheme: "light" });

  await a.query("ROLLBACK; CREATE TABLE jobs (id int)");
  await a.query("BEGIN; SELECT * FROM jobs");
  await b.query("ROLLBACK");
  const waits = [b.query("ALTER TABLE jobs ADD n int")];
  await see("#now", "1 session is waiting");
  const workers = await Promise.all(Array.from({ length: 199 }, (_, number) => connect(url, `worker-${number}`)));
  waits.push(...workers.map((worker) => worker.query("SELECT * FROM jobs")));
  await see("#now", "200 sessions are waiting");
  assert.equal(await page.locator("#graph rect").count(), 3);
  assert.ok((await page.evaluate(() => document.body.scrollHeight)) < 2400);
  await shoot("crowd");
  await a.query("COMMIT");
  await Promise.all(waits);
});
await see("#status", "The server has stopped");

await withServer(["demo"], async () => {
  await see("#now", "ALTER TABLE products");
  await see("#graph .dotted", "shop-1");
  await see("#queues", "checkout-2");
  await see("#deadlocks", "was cancelled");
  await shoot("demo");
  // The README's picture.
  const { y } = (await page.locator("#timeline").boundingBox()) ?? { y: 0 };
  await page.screenshot({ path: `${folder}/page.png`, clip: { x: 0, y: 0, width: 1280, height: y } });
  await page.getByRole("link", { name: "Three segments" }).click();
  await see("#deadlocks", "across segments");
  await shoot("segments");
});

const cwd = fileURLToPath(new URL("../../examples/transfer", import.meta.url));
const explore = ["explore", "--format", "html", "--schema", "schema.sql", "pay.sql", "refund.sql"];
await page.goto("about:blank");
await page.setContent(spawnSync(tuplock, explore, { cwd, encoding: "utf8" }).stdout);
await see(".story", "pay.sql:");
assert.equal(await page.locator(".graph .solid").count(), 2);
await shoot("explore");

await browser.close();
assert.deepEqual(complaints, []);
console.log(`The page works. Its screenshots are in ${folder}.`);
