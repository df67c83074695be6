// What a user does on the inspector's page.
import { waitForText } from "./browser.js";
import { until } from "./server.js";

export const field = (page, label) => page.getByLabel(label, { exact: true });
export const button = (page, name) => page.getByRole("button", { name, exact: true });

export const shows = (page, label, value) =>
  until(async () => (await field(page, label).inputValue()) === value);

export async function pick(page, query) {
  await field(page, "Query").fill(query);
  await waitForText(page, "#query-note", /^1 match$/);
  await page.locator("#matches button").click();
}

export async function enter(page, label, text) {
  await field(page, label).fill(text);
  await field(page, label).press("Enter");
}

/** Another client may see an edit before the page has its ack, and the next Enter would repeat it. */
export const saved = (page) => until(async () => (await page.locator(".unsaved").count()) === 0);

export async function addComponent(page, name) {
  await field(page, "Add a component").selectOption(name);
  await button(page, "Add").click();
}

export const confirm = (page) => page.locator("#confirm").click();

/** How many pixels of a canvas have about this colour, whatever their opacity. */
export const countPixels = (page, color, selector = "#shapes") =>
  page.locator(selector).evaluate((canvas, color) => {
    const wanted = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let i = 0; i < data.length; i += 4) {
      count += data[i + 3] > 50 && wanted.every((value, j) => Math.abs(data[i + j] - value) < 6);
    }
    return count;
  }, color);
