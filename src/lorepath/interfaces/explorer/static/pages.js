// The table of pages. `draw` goes from the address's query to the content. Those with a key are in the menu.

import { decisions } from "./pages/decisions.js";
import { file } from "./pages/file.js";
import { home } from "./pages/home.js";
import { item } from "./pages/item.js";
import { knowledge } from "./pages/knowledge.js";
import { lessons } from "./pages/lessons.js";
import { notes } from "./pages/notes.js";
import { packages } from "./pages/packages.js";
import { persona } from "./pages/persona.js";
import { search } from "./pages/search.js";
import { task } from "./pages/task.js";
import { thread } from "./pages/thread.js";
import { threads } from "./pages/threads.js";
import { told } from "./pages/told.js";
import { usage } from "./pages/usage.js";

/** @type {Record<string, { draw: (query: any) => Promise<unknown>, title?: string, key?: string, under?: string }>} */
export const PAGES = {
  home: { draw: home, title: "Home", key: "1" },
  search: { draw: search, title: "Search", key: "/" },
  task: { draw: task, title: "Try a task", key: "2" },
  told: { draw: told, title: "Told", key: "t" },
  notes: { draw: notes, title: "Notes", key: "n" },
  lessons: { draw: lessons, title: "Lessons", key: "3" },
  decisions: { draw: decisions, title: "Decisions", key: "4" },
  threads: { draw: threads, title: "Threads", key: "5" },
  knowledge: { draw: knowledge, title: "Knowledge", key: "6" },
  persona: { draw: persona, title: "Persona", key: "7" },
  packages: { draw: packages, title: "Packages", key: "8" },
  usage: { draw: usage, title: "Usage", key: "9" },
  thread: { draw: thread, under: "threads" },
  file: { draw: file, under: "knowledge" },
  item: { draw: item },
};
