// The drop-down menus, which are `details` elements: the project switcher, and a thread's list of turns.

export function closeMenus(except = null) {
  for (const menu of document.querySelectorAll(".menu[open]")) if (menu !== except) menu.open = false;
}

export function openMenu(menu) {
  menu.open = true;
  menu.querySelector("a")?.focus();
}

export const closeMenusOnClick = () => addEventListener("click", ({ target }) => closeMenus(target.closest(".menu")));
