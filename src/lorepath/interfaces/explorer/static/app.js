// Starts the explorer.

import { listenToKeys } from "./keyboard.js";
import { closeMenusOnClick } from "./menus.js";
import { followAddress, followMemory } from "./router.js";
import { offerThemes } from "./sidebar.js";

// The token is in a cookie from here on, so an address that is copied does not give it away.
const address = new URL(location.href);
address.searchParams.delete("token");
history.replaceState(history.state, "", address);

offerThemes();
listenToKeys();
closeMenusOnClick();
followAddress();
followMemory();
