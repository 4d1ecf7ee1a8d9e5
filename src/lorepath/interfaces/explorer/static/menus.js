// The drop-down menus, which are `details` elements: the project switcher, and a thread's list of turns.

import { around } from "./dom.js";

/** @param {Element | null} except */
export function closeMenus(except = null) {
  for (const menu of document.querySelectorAll(".menu[open]")) if (menu !== except) menu.removeAttribute("open");
}

export function openMenu(menu) {
  menu.open = true;
  menu.querySelector("a")?.focus();
}

export const closeMenusOnClick = () => addEventListener("click", (event) => closeMenus(around(event, ".menu")));
